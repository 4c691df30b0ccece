"""The threads that learners run on, so that none of them blocks the event loop."""

import asyncio
from collections.abc import AsyncIterator, Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import AsyncExitStack, asynccontextmanager
from typing import TypeVar

from paperpace.processes import cores

T = TypeVar("T")

_UNSTORED_BACKLOGS = 8
_MOST_THREADS = 4096  # They start only when all others are busy.
_LIVE_TURN_SECONDS, _BACKLOG_TURN_SECONDS = 0.25, 1


class LearnerThreads:
    """Work takes turns. Backlogs have their own, so that a live bar never queues behind one.

    They are learned faster than they are stored. So only a few may be ahead of the journal, where
    they take memory and delay the next live bar's commit.
    """

    def __init__(self) -> None:
        self._threads = ThreadPoolExecutor(_MOST_THREADS, "learner")
        self._live = asyncio.Semaphore(cores())
        self._backlog = asyncio.Semaphore(cores())
        self._unstored = asyncio.Semaphore(cores() + _UNSTORED_BACKLOGS)

    @asynccontextmanager
    async def result(
        self, work: Callable[[], T], *, backlog: bool, may_hang: bool = False
    ) -> AsyncIterator[T]:
        """Store the result inside this context.

        Work that `may_hang` gives up its turn when it is slow, and goes on beside the rest.
        """
        seconds = _BACKLOG_TURN_SECONDS if backlog else _LIVE_TURN_SECONDS
        async with AsyncExitStack() as until_stored:
            if backlog:
                await until_stored.enter_async_context(self._unstored)
            async with self._backlog if backlog else self._live:
                outcome = asyncio.get_running_loop().run_in_executor(self._threads, work)
                await asyncio.wait([outcome], timeout=seconds if may_hang else None)
            if not outcome.done():
                await until_stored.aclose()
            yield await outcome

    def close(self) -> None:
        self._threads.shutdown(wait=False)
