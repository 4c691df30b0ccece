"""A stream's bars from the first of its warm-up on, through any number of failed requests."""

import itertools
from collections.abc import AsyncGenerator, AsyncIterator, Awaitable, Callable
from contextlib import closing
from typing import TypeVar

import structlog

from paperpace.backoff import Backoff
from paperpace.clock import Clock
from paperpace.exchange.client import Exchange
from paperpace.exchange.errors import FeedError
from paperpace.feed.poller import Batch, Poller
from paperpace.stream import Stream
from paperpace.times import format_time
from paperpace_strategies.features.bars import NO_BARS, Bars, joined

__all__ = ["Batch", "Feed"]

log = structlog.get_logger(__name__)

T = TypeVar("T")

# On a market with gaps the warm-up spans more periods than it has bars.
_LOOK_BACK_FACTORS = (1, 4, 16, 64)
_PAGES_AHEAD = 8


class Feed:
    """A failed request is retried for ever, or raises `FeedError` after so many `attempts`."""

    def __init__(
        self, exchange: Exchange, stream: Stream, clock: Clock, attempts: int | None = None
    ) -> None:
        self._exchange, self._stream, self._clock = exchange, stream, clock
        self._attempts = attempts
        self.error: FeedError | None = None
        """Why the last request failed, until one succeeds."""

    async def connect(self) -> int:
        """Give the time before which every bar that opened has closed and settled.

        Raises `InputError` if the exchange does not list the symbol.
        """
        exchange = self._exchange
        exchange.check_timeframe(self._stream.timeframe, self._stream.symbol)
        await self._persist(lambda: exchange.check_symbol(self._stream.symbol))
        await exchange.clock.measure_if_due()
        return exchange.clock.now() - exchange.settle - self._stream.period + 1

    async def batches(
        self, warmup_bars: int, history: int, taken: Bars = NO_BARS
    ) -> AsyncIterator[Batch]:
        """Yield the warm-up, the last `history` milliseconds, and then each bar as it closes.

        Given the last bars `taken` before a restart, it goes on from those instead.
        """
        first_scored = await self.connect() - history
        start = max(first_scored - warmup_bars * self._stream.period, 1)
        poller = Poller(self._exchange, self._stream, start, taken)
        if not len(taken):
            yield await self._warm_up(poller, warmup_bars, first_scored, history)
        while True:
            yield await self._persist(poller.poll)

    async def span(self, start: int, end: int, taken: Bars = NO_BARS) -> AsyncGenerator[Bars, None]:
        """Once connected, yield the closed bars that open from `start` up to but not at `end`."""
        poller = Poller(self._exchange, self._stream, start, taken, end, _PAGES_AHEAD)
        with closing(poller):
            while poller.expected < end and not poller.exhausted:
                bars = (await self._persist(poller.poll)).bars
                if len(bars := bars[bars["time"] < end]):
                    yield bars

    async def _warm_up(self, poller: Poller, count: int, end: int, history: int) -> Batch:
        """Start `count` bars before the time `end`, or as far back as the exchange goes."""
        batches: list[Batch] = []
        awaited = False
        while not batches or not (poller.expected >= end or poller.exhausted or awaited):
            batches.append(await self._persist(poller.poll))
            awaited = poller.unclosed == poller.expected >= end - self._stream.period
        bars = joined(*(batch.bars for batch in batches))
        # A bar that only waits for its successor is the last of the warm-up, not the first scored.
        found = int(bars["time"].searchsorted(end)) + ((poller.unclosed or end) < end)
        if found < count and (found or not history):
            earlier = await self._look_back(count, count - found, end)
            bars, found = joined(earlier, bars), found + len(earlier)
        if found < count and history and len(bars):
            # Elsewhere, it only means that the market is younger than that.
            (log.warning if self._exchange.quirks.shallow else log.info)(
                "the history is shorter than asked: the exchange gives no earlier bars",
                **self._stream._asdict(),
                first_bar=format_time(int(bars["time"][0])),
            )
        return Batch(bars, batches[-1].caught_up, joined(*(batch.revised for batch in batches)))

    async def _look_back(self, count: int, missing: int, end: int) -> Bars:
        bars = NO_BARS
        edges = (max(end - f * count * self._stream.period, 1) for f in _LOOK_BACK_FACTORS)
        for later, earlier in itertools.pairwise(edges):
            more = joined(NO_BARS, *[page async for page in self.span(earlier, later)])
            bars = joined(more, bars)
            if len(bars) >= missing or not len(more):
                break
        return bars[-missing:]

    async def _persist(self, request: Callable[[], Awaitable[T]]) -> T:
        backoff, failures = Backoff(longest_seconds=30), 0
        while True:
            try:
                result = await request()
            except FeedError as error:
                self.error, failures = error, failures + 1
                if failures == self._attempts:
                    raise
                await self._clock.sleep(backoff.next())
            else:
                self.error = None
                return result
