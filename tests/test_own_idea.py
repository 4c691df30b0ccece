"""The guide from an idea to the live daemon, run as it is written."""

import re
import shlex
import time
from pathlib import Path

from paperpace.demo.stand_in import StandIn
from paperpace.stream import Stream
from parts.markets import market
from parts.process import running

ROOT = Path(__file__).parents[1]
BLOCKS = dict(
    re.findall(r"```(\w+)\n(.*?)```", (ROOT / "docs/guides/own-idea.md").read_text(), re.S)
)
STREAM = Stream("binanceusdm", "ETH/USDT:USDT", "15m")


async def test_an_idea_gets_a_verdict_and_goes_live(tmp_path):
    (tmp_path / "ideas.py").write_text(BLOCKS["python"])
    (tmp_path / "ideas.toml").write_text(BLOCKS["toml"])
    download, replay, run = (shlex.split(line)[1:] for line in BLOCKS["sh"].splitlines())
    now = int(time.time() * 1000)
    bars = market(1500, period=STREAM.period, start=(now // STREAM.period - 1400) * STREAM.period)

    async with StandIn({STREAM: bars}, lambda: int(time.time() * 1000)).serving() as url:
        stand_in = {"exchanges__binanceusdm__base_url": url}
        for arguments in (download, replay):
            async with running(tmp_path, *arguments, **stand_in) as command:
                assert await command.exit_status() == 0, command.stderr
        said = " ".join(command.stdout.split())
        async with running(tmp_path, *run, **stand_in) as daemon:
            (status,) = await daemon.until_all(lambda status: status["state"] == "live")

    assert "mine is not shown to forecast better or worse than auto." in said
    mine = status["strategies"]["mine"]
    assert (mine["error"], mine["vs_rival"]["low"] < 0 < mine["vs_rival"]["high"]) == (None, True)
    assert BLOCKS["toml"] == (ROOT / "examples/ideas.toml").read_text()
