import asyncio
import gzip
from pathlib import Path

import pytest

from paperpace.outputs.page import drawings
from paperpace.outputs.page.jobs import Drawing, Job
from paperpace.processes import WorkerError
from paperpace.status import Board
from parts.machine import until
from parts.markets import status


class Rig:
    """Drawings, with a clock that is set by hand and a worker that finishes when told to."""

    def __init__(self):
        self.now, self.jobs, self.running = 0, [], False
        self.results = asyncio.Queue()
        self.board = Board(data_dir=Path())
        self.drawings = drawings.Drawings(Job.CHARTS, self.board, self, self)

    def monotonic(self):
        return self.now

    async def run(self, function, job, folder, stream, plan):
        self.running = True
        self.jobs.append(stream.symbol)
        try:
            result = await self.results.get()
        except asyncio.CancelledError:
            self.stop()
            raise
        if isinstance(result, Exception):
            raise result
        return result

    def stop(self):
        self.running = False

    async def look(self, status):
        self.board.post(status)
        seen = self.drawings.look(status)
        await self.settle()
        return seen

    async def finish(self, body, seconds=1, error=None):
        self.results.put_nowait(WorkerError(error) if error else Drawing(body, seconds))
        await self.settle()

    async def settle(self):
        for _ in range(20):
            await asyncio.sleep(0)


@pytest.fixture
async def rig():
    rig = Rig()
    task = asyncio.create_task(rig.drawings.run())
    yield rig
    assert not task.done()
    task.cancel()
    await asyncio.wait([task])
    assert not rig.running


async def test_viewers_share_one_job_at_a_time_and_never_wait_for_it(rig):
    one, other = status(symbol="A"), status(symbol="B")
    assert [await rig.look(s) for s in (one, other, one, other)] == [None] * 4
    assert rig.jobs == ["A"]

    await rig.finish(b"a")
    await rig.finish(b"b")

    assert [await rig.look(s) for s in (one, other)] == [b"a", b"b"]
    assert rig.jobs == ["A", "B"]


async def test_it_draws_again_only_for_a_viewer_after_a_change_and_a_rest(rig):
    await rig.look(status(400))
    await rig.finish(b"old", seconds=10)
    rig.now = 89
    await rig.look(status(401))
    rig.now = 91
    await rig.look(status(400))
    rig.board.post(status(401))
    await rig.settle()
    assert len(rig.jobs) == 1

    assert await rig.look(status(401)) == b"old"
    await rig.finish(b"new")
    assert await rig.look(status(401)) == b"new"


async def test_work_stops_when_nobody_has_looked_for_a_minute(rig):
    await rig.look(status(symbol="A"))
    await rig.look(status(symbol="B"))
    assert rig.running
    rig.now = 61
    await until(lambda: not rig.running)
    await rig.settle()
    assert rig.jobs == ["A"]


async def test_an_idle_worker_is_stopped(rig, monkeypatch):
    monkeypatch.setattr(drawings, "_IDLE_SECONDS", 0.01)
    await rig.look(status())
    await rig.finish(b"done")
    await until(lambda: not rig.running)
    assert await rig.look(status()) == b"done"


async def test_a_failure_is_shown_and_logged_and_tried_again_later(rig, logs):
    await rig.look(status())
    await rig.finish(b"", error="<disk> on fire")
    assert b"&lt;disk&gt; on fire" in gzip.decompress(await rig.look(status()))
    assert ([line["error"] for line in logs], len(rig.jobs)) == (["<disk> on fire"], 1)

    rig.now = 31
    await rig.look(status())
    assert len(rig.jobs) == 2


async def test_a_stream_that_is_removed_while_it_waits_is_not_drawn(rig):
    for symbol in "ABC":
        await rig.look(status(symbol=symbol))
    rig.board.remove(status(symbol="B").stream)
    await rig.finish(b"a")
    assert rig.jobs == ["A", "C"]
