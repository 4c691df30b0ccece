"""A stream's bars from the first of its warm-up on, through any number of failed requests."""

import shlex
from collections.abc import AsyncGenerator, AsyncIterator, Awaitable, Callable
from contextlib import closing
from typing import TypeVar

import structlog

from paperpace.backoff import Backoff
from paperpace.clock import Clock
from paperpace.errors import InputError
from paperpace.exchange.client import Exchange
from paperpace.exchange.errors import FeedError
from paperpace.exchange.rows import on_grid
from paperpace.feed.continuity import DiscontinuityError
from paperpace.feed.poller import Batch, Poller
from paperpace.stream import Stream
from paperpace.times import format_time
from paperpace_strategies.features.bars import NO_BARS, Bars, joined, jumps

__all__ = ["Batch", "Feed"]

log = structlog.get_logger(__name__)

T = TypeVar("T")

# On a market with gaps the warm-up spans more periods than it has bars.
_LOOK_BACK_FACTORS = (4, 16, 64)
_PROGRESS_SECONDS = 10


class Feed:
    """A failed request is retried for ever, or raises `FeedError` after so many `attempts`."""

    def __init__(
        self, exchange: Exchange, stream: Stream, clock: Clock, attempts: int | None = None
    ) -> None:
        self._exchange, self._stream, self._clock = exchange, stream, clock
        self._attempts = attempts
        self._log = log.bind(**stream._asdict())
        self._quiet_since: float | None = None
        self.error: FeedError | None = None
        """Why the last request failed, until one succeeds."""

    async def connect(self, *, was_listed: bool = False) -> int:
        """Give the time before which every bar that opened has closed and settled.

        Raises `InputError` if the exchange does not list the symbol. One that `was_listed` is no
        mistake of the user's, and is waited for.
        """
        exchange, stream = self._exchange, self._stream
        exchange.check_timeframe(stream.timeframe, stream.symbol)

        async def check_symbol() -> None:
            try:
                await exchange.check_symbol(stream.symbol)
            except InputError:
                if not was_listed:
                    raise
                raise exchange.not_trading(stream.symbol, "it is no longer listed") from None

        await self._persist(check_symbol)
        await exchange.clock.measure_if_due()
        return exchange.clock.now() - exchange.settle - stream.period + 1

    async def batches(
        self, warmup_bars: int, history: int, taken: Bars = NO_BARS
    ) -> AsyncIterator[Batch]:
        """Yield the warm-up, the last `history` milliseconds, and then each bar as it closes.

        Given the last bars `taken` before a restart, it goes on from those instead. Raises
        `DiscontinuityError` where later bars cannot be joined to those.
        """
        first_scored = await self.connect(was_listed=len(taken) > 0) - history
        if len(taken):
            poller = Poller(self._exchange, self._stream, self._clock, 0, taken)
        else:
            poller, batch = await self._warm_up(warmup_bars, first_scored, history)
            yield batch
        try:
            while True:
                yield await self._poll(poller)
        except DiscontinuityError as error:
            flags = (f"--{flag} {shlex.quote(v)}" for flag, v in self._stream._asdict().items())
            remedy = (
                f"To begin anew, stop the daemon and run `paperpace reset {' '.join(flags)}`,"
                f" and let its history start after {format_time(error.time)}"
            )
            raise DiscontinuityError(f"{error}. {remedy}", error.time) from None

    async def span(
        self,
        start: int,
        end: int,
        taken: Bars = NO_BARS,
        on_page: Callable[[int], None] = lambda _: None,
    ) -> AsyncGenerator[Bars, None]:
        """Once connected, yield the closed bars that open from `start` up to but not at `end`.

        `on_page` is told the time that each page reaches.
        """
        poller = Poller(self._exchange, self._stream, self._clock, start, taken, end)
        with closing(poller.search):
            while poller.expected < end and not poller.search.exhausted:
                bars = (await self._poll(poller)).bars
                on_page(poller.search.reached)
                if len(bars := bars[bars["time"] < end]):
                    yield bars

    async def _warm_up(self, count: int, end: int, history: int) -> tuple[Poller, Batch]:
        """Start `count` bars before the time `end`, or as far back as the series goes."""
        start, is_whole = max(end - count * self._stream.period, 1), True
        while True:
            poller = Poller(self._exchange, self._stream, self._clock, start)
            try:
                batch = await self._read_until(poller, end)
                break
            except DiscontinuityError as error:
                self._log.warning(f"{error}; starting after that")
                start, is_whole = error.time, False
        bars, unclosed = batch.bars, poller.search.unclosed
        # A bar that only waits for its successor is the last of the warm-up, not the first scored.
        found = int(bars["time"].searchsorted(end)) + ((unclosed or end) < end)
        if found < count and (found or not history) and is_whole:
            earlier = await self._look_back(bars[:1], count, count - found, end)
            bars, found = joined(earlier, bars), found + len(earlier)
        if found < count and history and len(bars) and is_whole:
            # Elsewhere, it only means that the market is younger than that.
            (self._log.warning if self._exchange.quirks.shallow else self._log.info)(
                "the history is shorter than asked: the exchange gives no earlier bars",
                first_bar=format_time(int(bars["time"][0])),
            )
        return poller, batch._replace(bars=bars)

    async def _read_until(self, poller: Poller, end: int) -> Batch:
        batches: list[Batch] = []
        awaited = False
        while not batches or not (poller.expected >= end or poller.search.exhausted or awaited):
            batches.append(await self._poll(poller))
            awaited = poller.search.unclosed == poller.expected >= end - self._stream.period
        bars, _, revised = zip(*batches, strict=True)
        return Batch(joined(*bars), batches[-1].caught_up, joined(*revised))

    async def _look_back(self, first: Bars, count: int, missing: int, end: int) -> Bars:
        """Each span takes in the first bar known, so that what is absent before it is a hole."""
        bars, period = first, self._stream.period
        for factor in _LOOK_BACK_FACTORS:
            later = int(bars["time"][0]) if len(bars) else end - count * period
            start = max(end - factor * count * period, 1)
            more = joined(NO_BARS, *[page async for page in self.span(start, later + 1)])
            if len(bars):
                more = on_grid(more[more["time"] < later], period, later)
            bars = joined(more, bars)
            if len(bars) - len(first) >= missing or not len(more):
                break
        return bars[jumps(bars).max(initial=0) : len(bars) - len(first)][-missing:]

    async def _poll(self, poller: Poller) -> Batch:
        """Tells how far it has got when a long search yields nothing to show for it."""
        batch, now = await self._persist(poller.poll), self._clock.monotonic()
        if len(batch.bars) or not poller.search.is_reading_on or self._quiet_since is None:
            self._quiet_since = now
        elif now - self._quiet_since >= _PROGRESS_SECONDS:
            self._quiet_since = now
            self._log.info("reading the history", reached=format_time(poller.search.reached))
        return batch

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
