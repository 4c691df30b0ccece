"""A stream's bars from the first of its warm-up on, through any number of failed requests."""

from collections.abc import AsyncGenerator, AsyncIterator, Awaitable, Callable
from contextlib import closing
from functools import partial
from typing import TypeVar

import structlog

from paperpace.backoff import Backoff
from paperpace.clock import Clock
from paperpace.errors import InputError
from paperpace.exchange.client import Exchange
from paperpace.exchange.errors import FeedError
from paperpace.feed.continuity import DiscontinuityError, reset_advice
from paperpace.feed.first_bars import FirstBars
from paperpace.feed.poller import Batch, Poller
from paperpace.stream import Stream
from paperpace.times import format_time
from paperpace_strategies.features.bars import NO_BARS, Bars

__all__ = ["Batch", "Feed"]

log = structlog.get_logger(__name__)

T = TypeVar("T")

_PROGRESS_SECONDS = 10


class Feed:
    """A failed request is retried for ever, or raises `FeedError` after so many `attempts`."""

    def __init__(
        self, exchange: Exchange, stream: Stream, clock: Clock, attempts: int | None = None
    ) -> None:
        self._exchange, self._stream, self._clock = exchange, stream, clock
        self._attempts = attempts
        self._poller = partial(Poller, exchange, stream, clock)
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
            poller = self._poller(0, taken)
        else:
            warm_up = FirstBars(self._poller, self._poll, warmup_bars, first_scored, self._stream)
            poller, batch = await warm_up.read(has_history=history > 0)
            if history and warm_up.is_short and len(batch.bars):
                # Elsewhere, it only means that the market is younger than that.
                (self._log.warning if self._exchange.quirks.shallow else self._log.info)(
                    "the history is shorter than asked: the exchange gives no earlier bars",
                    first_bar=format_time(int(batch.bars["time"][0])),
                )
            yield batch
            del batch  # This frame lasts as long as the stream.
        try:
            while True:
                yield await self._poll(poller)
        except DiscontinuityError as error:
            message = (
                f"{error}; {reset_advice(self._stream)},"
                f" with history set not to reach back to {format_time(error.time)}"
            )
            raise DiscontinuityError(message, error.time) from None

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
        poller = self._poller(start, taken, end)
        with closing(poller.search):
            while poller.expected < end and not poller.search.exhausted:
                bars = (await self._poll(poller)).bars
                on_page(poller.search.reached)
                if len(bars := bars[bars["time"] < end]):
                    yield bars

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
