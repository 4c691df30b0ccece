"""One cursor over a stream's bars, for warm-up, catch-up and live alike."""

import sys
from typing import NamedTuple

import structlog

from paperpace.backoff import Backoff
from paperpace.exchange.client import Exchange
from paperpace.exchange.rows import is_round, on_grid
from paperpace.feed.closed import closed_bars
from paperpace.feed.holes import Holes
from paperpace.feed.pages import OVERLAP, Page, Pages
from paperpace.feed.read_ahead import ReadAhead
from paperpace.feed.recent import Recent, are_other_markets
from paperpace.stream import Stream
from paperpace.times import SECOND, format_time
from paperpace_strategies.features.bars import NO_BARS, Bars

log = structlog.get_logger(__name__)

_LONGEST_REREAD = 40  # In periods, since the recent bars of a thin market are far apart.
_GRID_BARS = 50


class Batch(NamedTuple):
    """The outcome of a poll: new closed bars, if any, and whether more are waiting."""

    bars: Bars
    caught_up: bool
    revised: Bars = NO_BARS
    """Bars that were handed out earlier, as the exchange now gives them."""


class Poller:
    """Hands out each closed bar from `start` on, or after those already `taken`, once and in order.

    It searches no further than `end`, though its last page may hold later bars.
    """

    def __init__(
        self,
        exchange: Exchange,
        stream: Stream,
        start: int,
        taken: Bars = NO_BARS,
        end: int = sys.maxsize,
        pages_ahead: int = 0,
    ) -> None:
        self._exchange, self._stream, self._period, self._end = exchange, stream, stream.period, end
        self._pages = Pages(self._period, exchange.page_size(stream), exchange.quirks.depth)
        self._replies = ReadAhead(exchange, stream, pages_ahead, end)
        self._holes = Holes(self._period)
        self._recent, self._unconfirmed = Recent(taken), taken
        self._backoff = Backoff(longest_seconds=30)
        self._wake = self._newest = 0
        self._reread = True
        self._reached_back = True  # Whether the page at the cursor had a bar from before it.
        self.expected = int(taken["time"][-1]) + self._period if len(taken) else start
        """The cursor: the earliest time at which the next bar can open."""
        self.unclosed: int | None = None
        """The time of the first new bar in the last reply that could not be called closed."""

    @property
    def exhausted(self) -> bool:
        """Whether the exchange, asked twice, has no closed bar to give between here and the end."""
        return self._pages.empty_passes >= 2 and not self._lost_anchor

    async def poll(self) -> Batch:
        """Wait until there may be news, ask for one page, and return what is new in it."""
        await self._exchange.clock.sleep_until(self._wake)
        page = self._next_page(self._exchange.clock.now())
        bars, now = await self._replies.read(page.since, page.limit)
        bars = await self._checked(bars, now)
        if len(self._unconfirmed) and are_other_markets(self._unconfirmed, bars):
            raise self._exchange.bad_reply(
                f"its {self._stream.symbol} prices are far from the stored ones;"
                " check base_url, or use a new data_dir"
            )
        closed = self._closed(bars, now)

        old = int(bars["time"].searchsorted(self.expected))
        revised = self._recent.revised(closed[:old])
        unclosed = bars["time"][max(old, len(closed)) :]
        self.unclosed = int(unclosed[0]) if len(unclosed) else None
        self._reread = False
        if page.first:
            self._reached_back = old > 0
        if len(closed) <= old:
            return Batch(NO_BARS, self._look_further(page, now), revised)
        taken = self._take(closed[old:], page, now)
        self._reread = len(taken) > 0 and self._due > now
        return Batch(taken, self._reread, revised)

    def close(self) -> None:
        self._replies.cancel()

    @property
    def _due(self) -> int:
        """When the next bar should be ready."""
        return self.expected + self._period + self._exchange.settle

    @property
    def _lost_anchor(self) -> bool:
        """Whether the exchange has stopped sending the bars just taken, or cannot reach them."""
        return bool(self._recent.times) and not self._reached_back

    def _next_page(self, now: int) -> Page:
        cursor = self.expected - OVERLAP * self._period
        if self._reread and (times := self._recent.times):
            cursor = min(cursor, max(times[0], self.expected - _LONGEST_REREAD * self._period))
        # Given too long a window, some venues send only its end. So stop where that began.
        held = self._holes.held
        through = int(held["time"][0]) if len(held) and not self._reached_back else now
        return self._pages.next(cursor, now, through)

    async def _checked(self, bars: Bars, now: int) -> Bars:
        # A row from the future is no successor: it would vouch for a bar that is still forming.
        bars = bars[bars["time"] <= now]
        kept = on_grid(bars, self._period, await self._anchor(bars, now))
        if off := len(bars) - len(kept):
            self._exchange.bad_reply(f"{off} {self._stream.symbol} rows are off the grid")
        return kept

    async def _anchor(self, bars: Bars, now: int) -> int | None:
        """A time on the venue's grid, or None to go by most of these bars."""
        if times := self._recent.times:
            return times[-1]
        if is_round(on_grid(bars, self._period, None), self._period):
            return None
        # Old bars can be off the grid for weeks. Anchored on those, no later bar would be taken.
        since = max(now - (_GRID_BARS - OVERLAP) * self._period, SECOND)
        newest = await self._exchange.fetch_bars(self._stream, since, _GRID_BARS)
        newest = on_grid(newest, self._period, None)
        return int(newest["time"][0]) if len(newest) else 0

    def _closed(self, bars: Bars, now: int) -> Bars:
        exchange = self._exchange
        # Without the exchange's time, all that is known of it is the newest bar seen so far.
        unsure = 0 if exchange.clock.measured else max(now - self._newest, 0)
        if len(bars) and bars["time"][-1] > self._newest:
            self._newest = int(bars["time"][-1])
            self._backoff.reset()
        return closed_bars(bars, self._period, now, exchange.settle, exchange.patience + unsure)

    def _take(self, closed: Bars, page: Page, now: int) -> Bars:
        self._pages.return_to_cursor()
        # A bar in the overlap of a later page shows that the page before it was not truthful.
        lied = not page.first and closed["time"][0] < page.since + OVERLAP * self._period
        doubtful = lied or self._lost_anchor
        taken = NO_BARS
        if page.thorough:
            taken = self._holes.release(closed, self.expected, now, doubtful=doubtful)
        if not len(taken):
            self._retry_soon(now)
            return taken
        if self._lost_anchor and (lost := int(taken["time"][0] - self.expected) // self._period):
            log.warning(
                f"{lost} bars are beyond the exchange's reach, and count as a gap",
                **self._stream._asdict(),
                since=format_time(self.expected),
            )
        self._recent.add(taken)
        self._reached_back, self._unconfirmed = True, NO_BARS
        self.expected = int(taken["time"][-1]) + self._period
        self._backoff.reset()
        self._wake = self._due
        return taken

    def _look_further(self, page: Page, now: int) -> bool:
        """Go on from a page with no new closed bar. Tell whether it was the last there is."""
        reached = max(page.end, self.unclosed or 0)
        if reached <= min(now, self._end):
            self._pages.move_on(reached, past_a_bar=self.unclosed is not None)
            return False
        self._pages.end_empty(now)
        if self._lost_anchor and self.unclosed is None:
            raise self._exchange.bad_reply(f"it has no {self._stream.symbol} bars, old or new")
        self._retry_soon(now)
        return True

    def _retry_soon(self, now: int) -> None:
        """Back off, but not past the next close, the end of patience or a hole's coming of age."""
        exchange, period = self._exchange, self._period
        times = (
            exchange.clock.now() + round(self._backoff.next() * SECOND),
            now + period - (now - self._due) % period,
            (self.unclosed or self.expected) + period + exchange.patience,
            self._holes.ripe_at,
        )
        self._wake = max(min(time for time in times if time > now), self._due)
