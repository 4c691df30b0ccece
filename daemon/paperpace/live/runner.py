"""One stream's life: wait for bars, advance the experiment, commit, publish."""

import asyncio
from collections.abc import Callable
from functools import partial
from typing import NamedTuple

from paperpace.clock import Clock
from paperpace.config.settings import StreamPlan
from paperpace.exchange.client import Exchange
from paperpace.feed.feed import Feed
from paperpace.journal.writer import Entry
from paperpace.live.committer import Committer
from paperpace.live.resume import JournaledExperiment
from paperpace.live.stream_health import StreamHealth
from paperpace.live.stream_log import StreamLog
from paperpace.live.threads import LearnerThreads
from paperpace.status import Board
from paperpace.stream import Stream
from paperpace.times import parse_duration

_MOST_LIVE_BARS = 16  # More than this at once is a backlog, even if it reaches the present.


class Shared(NamedTuple):
    """What all streams of a daemon use."""

    board: Board
    clock: Clock
    journal: Committer
    threads: LearnerThreads


class Runner:
    def __init__(
        self, stream: Stream, plan: StreamPlan, exchange: Exchange, shared: Shared
    ) -> None:
        self.stream, self.plan, self.exchange = stream, plan, exchange
        self.working = asyncio.Lock()
        """Held from the start of a change until it is on the disk."""
        self._board, clock, self._journal, self._threads = shared
        self._feed = Feed(exchange, stream, clock)
        self._health = StreamHealth(stream, exchange, self._feed, self._board, clock)
        self._experiment = JournaledExperiment(self._journal.database, stream, plan)
        self._summary = self._experiment.last_summary()
        self._log = StreamLog(self._summary, clock)
        self._post()

    async def run(self) -> None:
        experiment, now = self._experiment, self.exchange.clock.now
        history = parse_duration(self.plan.history)
        await self._journal.persist(lambda: self._commit(experiment.resume, backlog=True))
        self._health.resumed()
        self._log.resumed(self._summary, history_from=now() - history if history else None)
        self._post()
        batches = self._feed.batches(self._summary.warmup_bars, history, experiment.taken)
        async for bars, caught_up, revised in batches:
            if len(bars) or len(revised):
                work = partial(experiment.advance, bars, revised, now)
                await self._commit(work, backlog=len(bars) > _MOST_LIVE_BARS)
            self._health.polled(int(bars["time"][-1]) if len(bars) else None, caught_up=caught_up)
            if len(bars) or len(revised):
                self._post()

    def check_health(self) -> None:
        """Publish a change that no bar announces, such as a stall."""
        if self._health.changed_since(self._board.statuses[self.stream]):
            self._post()

    def fail(self, reason: str) -> None:
        self._health.failure = reason
        self._post()

    async def _commit(self, work: Callable[[], Entry], *, backlog: bool) -> None:
        """Only what is on the disk becomes the summary, and so can be published."""
        async with self.working, self._threads.result(work, backlog=backlog) as entry:
            await self._journal.commit(entry)
        self._summary = entry.summary

    def _post(self) -> None:
        status = self._health.status(self._summary)
        self._board.post(status)
        self._log.posted(status)
