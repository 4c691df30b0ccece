"""The threads that learners run on, so that none of them blocks the event loop."""

import asyncio
from collections.abc import AsyncIterator, Callable
from concurrent.futures import Future, ThreadPoolExecutor, wait
from contextlib import AsyncExitStack, asynccontextmanager
from typing import TypeVar

from paperpace.processes import cores

T = TypeVar("T")

_UNSTORED_BACKLOGS = 8
_MOST_SPARE_THREADS = 4096  # One starts only when all the others are busy.
_LIVE_TURN_SECONDS, _BACKLOG_TURN_SECONDS = 0.25, 1


class LearnerThreads:
    """Backlogs have threads of their own, so that a live bar never queues behind one.

    They are learned faster than they are stored. So only a few may be ahead of the journal, where
    they take memory and delay the next live bar's commit.
    """

    def __init__(self) -> None:
        self._live = ThreadPoolExecutor(cores(), "live")
        self._backlog = ThreadPoolExecutor(cores(), "backlog")
        self._spare = ThreadPoolExecutor(_MOST_SPARE_THREADS, "spare")
        self._unstored = asyncio.Semaphore(cores() + _UNSTORED_BACKLOGS)

    @asynccontextmanager
    async def result(
        self, work: Callable[[], T], *, backlog: bool, may_hang: bool = False
    ) -> AsyncIterator[T]:
        """Store the result inside this context.

        Work that `may_hang` gives up its turn when it is slow, and goes on beside the rest.
        """
        threads = self._backlog if backlog else self._live
        async with AsyncExitStack() as turn:
            if backlog:
                await turn.enter_async_context(self._unstored)
            if may_hang:
                seconds = _BACKLOG_TURN_SECONDS if backlog else _LIVE_TURN_SECONDS
                outcome = await asyncio.wrap_future(threads.submit(self._begin, work, seconds))
                if not outcome.done():
                    await turn.aclose()
            else:
                outcome = threads.submit(work)
            yield await asyncio.wrap_future(outcome)

    def close(self) -> None:
        for threads in (self._live, self._backlog, self._spare):
            threads.shutdown(wait=False, cancel_futures=True)

    def _begin(self, work: Callable[[], T], seconds: float) -> Future[T]:
        outcome = self._spare.submit(work)
        wait([outcome], seconds)
        return outcome
