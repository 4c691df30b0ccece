"""The image that `.ci/image` has just built. These tests run only when that command names them."""

import asyncio
import json
import os
import re
import signal
import subprocess
import time
from contextlib import asynccontextmanager, suppress
from pathlib import Path

import aiohttp
import pytest

from paperpace.demo.stand_in import StandIn
from paperpace.stream import Stream
from paperpace_strategies.plan.line_up import BUILT_IN
from parts.machine import free_port, until
from parts.markets import market

USER = 10001


def buildah(*arguments):
    return subprocess.check_output(["buildah", *arguments], text=True).strip()


class Container:
    """Runs what the image's own configuration says, as `docker run` would."""

    def __init__(self, name, folder):
        self.config = json.loads(buildah("inspect", name))["Docker"]["config"]
        self.root = Path(buildah("mount", name))
        self.data, self._output = folder / "data", folder / "output"
        self.data.mkdir()
        os.chown(self.data, USER, USER)
        self._port, self._name = free_port(), name

    @property
    def output(self):
        return self._output.read_text()

    def command(self, *arguments, **variables):
        variables |= {"PAPERPACE_HTTP__HOST": "127.0.0.1", "PAPERPACE_HTTP__PORT": self._port}
        options = [f"--env={name}={value}" for name, value in variables.items()]
        options += [f"--volume={self.data}:/data", "--mount=type=tmpfs,destination=/dev/shm"]
        return ["buildah", "run", *options, self._name, "--", *arguments]

    @asynccontextmanager
    async def running(self, *arguments, **variables):
        """On leaving, SIGTERM to the entry point must end it cleanly."""
        arguments = [*self.config["Entrypoint"], *(arguments or self.config["Cmd"])]
        with self._output.open("w") as output:
            command = self.command(*arguments, **variables)
            runner = await asyncio.create_subprocess_exec(*command, stdout=output, stderr=output)
        process = await until(lambda: entry_point(runner.pid))
        try:
            assert user_of(process) == USER
            yield
        finally:
            assert runner.returncode is None, self.output
            os.kill(process, signal.SIGTERM)
            assert await asyncio.wait_for(runner.wait(), 10) == 0, self.output

    async def healthy(self):
        _, *check = self.config["Healthcheck"]["Test"]
        command = self.command(*check, http_proxy="http://127.0.0.1:1")
        checker = await asyncio.create_subprocess_exec(*command, stderr=subprocess.DEVNULL)
        return await checker.wait() == 0

    async def live_status(self):
        async with aiohttp.request("GET", f"http://127.0.0.1:{self._port}/api/status") as response:
            (status,) = (await response.json())["streams"]
        return status["state"] == "live" and status


def user_of(process):
    return int(re.search(r"Uid:\s+(\d+)", Path(f"/proc/{process}/status").read_text())[1])


def entry_point(process):
    """The topmost of a process's descendants that is no part of buildah."""
    with suppress(FileNotFoundError, ProcessLookupError):  # Some of buildah's are short-lived.
        if Path(f"/proc/{process}/cmdline").read_text().startswith(("/bin/sh", "/opt/")):
            return process
        files = Path(f"/proc/{process}/task").glob("*/children")
        children = [int(child) for file in files for child in file.read_text().split()]
        return next(filter(None, map(entry_point, children)), None)


@pytest.fixture
def container(tmp_path):
    name = buildah("from", "--pull-never", "paperpace")
    yield Container(name, tmp_path)
    buildah("rm", name)


@pytest.mark.parametrize("tmp_mode", [0o1777, 0o555], ids=["tmpfs", "read-only"])
async def test_the_demo_turns_healthy_with_every_strategy_and_compiles_nothing(container, tmp_mode):
    (container.root / "tmp").chmod(tmp_mode)
    assert not await container.healthy()

    strategies = [f"--add={name}" for name in BUILT_IN]
    variables = {"NUMBA_DEBUG_CACHE": 1, "PYTHONUNBUFFERED": 1, "PYTHONVERBOSE": 1}
    async with container.running("demo", *strategies, **variables):
        await until(container.healthy, seconds=120)
        first = await until(container.live_status, seconds=120)
        await until(lambda: container.output.count('"state": "live"') > 2)

    assert set(first["strategies"]) >= set(BUILT_IN)
    assert "[cache] data loaded" in container.output
    assert "[cache] data saved" not in container.output
    assert "__pycache__" in container.output
    assert "could not create" not in container.output  # What Python says on compiling a module.


async def test_with_no_settings_it_runs_the_default_stream_into_the_volume(container):
    stream = Stream("binanceusdm", "ETH/USDT:USDT", "15m")
    now = int(time.time() * 1000)
    bars = market(500, period=stream.period, start=(now // stream.period - 490) * stream.period)
    async with (
        StandIn({stream: bars}, now=lambda: int(time.time() * 1000)).serving() as url,
        container.running(PAPERPACE_EXCHANGES__BINANCEUSDM__BASE_URL=url),
    ):
        await until(container.healthy, seconds=120)
        status = await until(container.live_status)
        backup = container.command("paperpace", "backup", "/data/backup")
        await asyncio.to_thread(subprocess.run, backup, check=True)

    assert (container.data / "journal.sqlite").exists()
    assert (container.data / "backup" / "journal.sqlite").exists()
    assert (status["exchange"], status["symbol"], status["timeframe"]) == stream
    assert container.config["Volumes"] == {"/data": {}}
    assert (container.root / "data").stat().st_uid == USER
