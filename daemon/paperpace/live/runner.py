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
from paperpace.live.recorder import Recorder
from paperpace.live.stream_health import StreamHealth
from paperpace.live.stream_log import StreamLog
from paperpace.live.threads import LearnerThreads
from paperpace.live.trader import ForwardTrader
from paperpace.status import Board
from paperpace.stream import Stream
from paperpace.times import parse_duration
from paperpace_strategies.features.bars import Bars
from paperpace_strategies.trading.facts import Facts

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
        self._board, self._clock, self._journal, self._threads = shared
        self._history, self._may_hang = parse_duration(plan.history), plan.runs_users_code
        self._feed = Feed(exchange, stream, self._clock)
        self._health = StreamHealth(stream, exchange, self._feed, self._board, self._clock)
        self._recorder = Recorder(self._journal.database, stream, plan)
        self._summary = self._recorder.last_summary()
        self._log = StreamLog(self._summary, self._clock)
        self._post()

    async def run(self) -> None:
        await self._resume()
        await self._feed.connect(was_listed=len(self._recorder.taken) > 0)
        settings, accounts = self.plan.experiment, self._recorder.accounts
        trader = ForwardTrader(
            self.stream, settings, self.exchange, self._clock, accounts, self._book
        )
        try:
            async with asyncio.TaskGroup() as tasks:
                tasks.create_task(trader.trade(), name=f"{self.stream} fills")
                tasks.create_task(trader.collect_funding(), name=f"{self.stream} funding")
                await self._take_bars(trader)
        except* Exception as group:
            raise group.exceptions[0] from group.exceptions[0].__cause__

    def check_health(self) -> None:
        """Publish a change that no bar announces, such as a stall."""
        if self._health.changed_since(self._board.statuses[self.stream]):
            self._post()

    def fail(self, reason: str) -> None:
        self._health.failure = reason
        self._post()

    async def _resume(self) -> None:
        resume = partial(self._recorder.resume, self.plan.plug_in_seconds)
        await self._journal.persist(lambda: self._commit(resume, backlog=True))
        self._health.resumed()
        self._log.resumed(self._summary, self._history, self.exchange.clock.now())
        self._post()

    async def _take_bars(self, trader: ForwardTrader) -> None:
        taken = self._recorder.taken
        last_close = float(taken["close"][-1]) if len(taken) else None
        batches = self._feed.batches(self._summary.warmup_bars, self._history, taken)
        async for bars, caught_up, revised in batches:
            if is_news := len(bars) or len(revised):
                advance = partial(self._advance, bars, revised)
                await self._commit(advance, backlog=len(bars) > _MOST_LIVE_BARS)
            self._health.polled(bars, caught_up=caught_up)
            if is_news:
                self._post()
            if last_close := float(bars["close"][-1]) if len(bars) else last_close:
                trader.follow(self._summary, last_close)

    def _advance(self, bars: Bars, revised: Bars) -> Entry:
        forecasts = self._recorder.experiment.advance(bars, self.exchange.clock.now)
        self._recorder.accounts.advance(bars)
        return self._recorder.entry(bars, forecasts, revised)

    async def _book(self, facts: Facts) -> None:
        await self._commit(partial(self._add, facts), backlog=False)
        self._post()
        for fill in facts.fills:
            self._board.post_fill(self.stream, fill)

    def _add(self, facts: Facts) -> Entry:
        fills_since = self._recorder.fills(facts.funding[0].time) if facts.funding else ()
        self._recorder.accounts.add(facts, fills_since)
        return self._recorder.entry(facts=facts)

    async def _commit(self, work: Callable[[], Entry], *, backlog: bool) -> None:
        """Only what is on the disk becomes the summary, and so can be published."""
        result = self._threads.result(work, backlog=backlog, may_hang=self._may_hang)
        async with self.working, result as entry:
            await self._journal.commit(entry)
        self._summary = entry.summary

    def _post(self) -> None:
        status = self._health.status(self._summary)
        self._board.post(status)
        self._log.posted(status)
