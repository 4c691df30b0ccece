import asyncio
import threading
from contextlib import closing

import pytest

from paperpace.live.threads import LearnerThreads


async def test_backlogs_wait_for_the_journal_and_a_live_bar_does_not_wait_for_them():
    learned, disk, first = [], asyncio.Event(), asyncio.Event()

    async def backlog(number):
        async with threads.result(lambda: learned.append(number), backlog=True):
            first.set()
            await disk.wait()

    with closing(LearnerThreads()) as threads:
        async with asyncio.timeout(30), asyncio.TaskGroup() as tasks:
            for number in range(2000):
                tasks.create_task(backlog(number))
            await first.wait()
            async with threads.result(lambda: len(learned), backlog=False) as ahead:
                assert 0 < ahead < 1000
            disk.set()
    assert sorted(learned) == list(range(2000))


@pytest.mark.parametrize("backlog", [False, True])
async def test_work_that_hangs_gives_up_its_turn(backlog, monkeypatch):
    monkeypatch.setattr("paperpace.live.threads.cores", lambda: 2)
    for name in ("_LIVE_TURN_SECONDS", "_BACKLOG_TURN_SECONDS"):
        monkeypatch.setattr(f"paperpace.live.threads.{name}", 0.001)
    released = threading.Event()

    async def do(work):
        async with threads.result(work, backlog=backlog, may_hang=True) as result:
            return result

    with closing(LearnerThreads()) as threads:
        hung = [asyncio.create_task(do(lambda: released.wait(60))) for _ in range(30)]
        await asyncio.create_task(do(released.set))
        assert all(await asyncio.gather(*hung))
