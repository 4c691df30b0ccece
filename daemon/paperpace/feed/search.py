"""Looking for a stream's new closed bars, and asking again for the holes between them."""

import math
import sys
from collections.abc import Callable

from paperpace.backoff import Backoff
from paperpace.clock import Clock
from paperpace.exchange.client import Exchange
from paperpace.feed.holes import Hole, Holes
from paperpace.feed.pages import BarPage, Pager
from paperpace.feed.reach import find_listing
from paperpace.feed.screen import Screen, Screened
from paperpace.stream import Stream
from paperpace.times import SECOND
from paperpace_strategies.features.bars import Bars

_MOST_EMPTY_PAGES = 8  # With more than this ahead, the listing is searched for.


class Search:
    """Gathers bars in `holes`, from `start` on. It looks no further than `end`, if there is one."""

    def __init__(
        self,
        exchange: Exchange,
        stream: Stream,
        clock: Clock,
        start: int,
        end: int | None,
        *,
        follows_a_bar: bool,
    ) -> None:
        self._exchange, self._stream, self._clock = exchange, stream, clock
        self._period, self._start, self._end = stream.period, start, end or sys.maxsize
        self._pager = Pager(exchange, stream, end)
        self._screen = Screen(exchange, stream, start if follows_a_bar else None)
        self._backoff = Backoff(longest_seconds=30)
        self._asked = self._newest = 0
        self._doubted: Hole | None = None
        self._reread, self._at_the_end = True, False
        self._in_vain = self._sought_listing = False
        self.holes = Holes(self._period, start, follows_a_bar=follows_a_bar)
        self.lost_anchor = False
        """Whether the exchange has stopped sending the last bar found, or cannot reach it."""
        self.reached = start
        """Where the last page ended."""
        self.silent = False
        """Whether the last page reached the end with no new bar."""
        self.unclosed: int | None = None
        """When the first new bar in the last reply opens that could not be called closed."""

    @property
    def due(self) -> int:
        """When the next bar should be ready."""
        return self.holes.frontier + self._period + self._exchange.settle

    @property
    def is_reading_on(self) -> bool:
        return not self._at_the_end

    @property
    def caught_up(self) -> bool:
        return self._at_the_end and self.holes.frontier == self.holes.expected

    @property
    def exhausted(self) -> bool:
        """Whether the exchange, asked twice, has no closed bar to give between here and the end."""
        waiting = self.lost_anchor or self._screen.closing.undecided or not self.caught_up
        return self._pager.empty_passes >= 2 and not waiting

    async def advance(self, recent: Bars, check: Callable[[Bars], None]) -> Screened:
        """Wait until there may be news, and read one page. `check` may refuse its closed bars."""
        await self._wait()
        hole, frontier = self._hole_to_ask_for(), self.holes.frontier
        asked = self._clock.monotonic()
        if hole:
            # Given too long a window, some venues send only its end.
            through = hole.end if self.lost_anchor or not len(recent) else None
            page = await self._pager.again(hole.start, through)
        else:
            page = await self._pager.next(frontier, recent if self._reread else recent[:0])
        reply = await self._screen.sort(page.bars, page.asked, frontier)
        self._reread = True  # If the check fails, the next page must compare more bars.
        check(reply.closed)
        self._asked, self.unclosed, self._doubted = page.asked, reply.unclosed, None
        self._in_vain = self.silent = False
        self.reached = min(page.end, page.asked)
        if await self._start_elsewhere(page, reply.bars):
            return reply
        self._gather(page, reply, hole)
        if hole:
            self._confirm(hole, page, reply.last, asked)
        self._plan_next(page, reply, hole, frontier)
        return reply

    def ask_again(self, time: int) -> None:
        """Read the page of a bar that is held, before any other."""
        self._doubted = Hole(time, time, -math.inf)

    def close(self) -> None:
        self._pager.close()

    def _hole_to_ask_for(self) -> Hole | None:
        """Reading on comes first while a hole cannot be decided, so that the waits overlap."""
        hole = self._doubted or self.holes.first
        is_next = hole and (self._at_the_end or hole.decidable_at <= self._clock.monotonic())
        return hole if is_next else None

    def _gather(self, page: BarPage, reply: Screened, hole: Hole | None) -> None:
        holes = self.holes
        reaches_back = hole.start == holes.expected if hole else page.first
        if reaches_back and self._screen.anchor is not None:
            cursor = holes.expected if hole else holes.frontier
            self.lost_anchor = not (reply.bars["time"] < cursor).any()
        new = reply.closed[reply.closed["time"].searchsorted(holes.expected) :]
        if len(new) and self._screen.anchor is None:
            self._screen.anchor = int(new["time"][-1])
        added = page.thorough and holes.add(new, reply.unclosed, self._clock.monotonic())
        if added or reply.last > self._newest:
            self._backoff.reset()
        self._newest = max(self._newest, reply.last)

    def _confirm(self, hole: Hole, page: BarPage, last: int, asked: float) -> None:
        """A reply speaks for the time up to its `last` bar, or with none, for its whole page."""
        until = last if last >= hole.start else page.end - self._period
        lacks_bar_before = self.lost_anchor and hole.start == self.holes.expected
        lacks_bar_after = last < hole.end < until
        self.holes.confirm(until, asked, doubtful=lacks_bar_before or lacks_bar_after)
        self._in_vain = self.holes.first == hole
        if not self._in_vain:
            self._backoff.reset()

    def _plan_next(self, page: BarPage, reply: Screened, hole: Hole | None, frontier: int) -> None:
        """`frontier` is as it was before this page."""
        if found := len(reply.closed) > 0 and reply.closed["time"][-1] >= frontier:
            self._pager.return_to_cursor()
        if found or (hole and not self.holes.first):
            self._at_the_end = self.due > page.asked or self.holes.frontier >= self._end
        elif not hole:
            self.silent = self._at_the_end = not self._pager.move_on(page, reply.unclosed)
        # A venue that cuts its replies short might send nothing but the bars read again.
        self._reread = self._at_the_end and reply.last >= self.holes.frontier - self._period

    async def _start_elsewhere(self, page: BarPage, bars: Bars) -> bool:
        """Skip the time before a market was listed, and go back if that skipped a bar."""
        if self._screen.anchor is not None:
            return False
        start = self.holes.expected
        empty_pages = _MOST_EMPTY_PAGES * self._exchange.known_span(self._stream) * self._period
        if len(bars):
            start = self._start if bars["time"][0] < start else start
        elif not self._sought_listing and page.end + empty_pages < min(page.asked, self._end):
            start = await find_listing(self._exchange, self._stream, start)
            self._sought_listing = True
        if start == self.holes.expected:
            return False
        self.holes = Holes(self._period, start, follows_a_bar=False)
        self._pager.return_to_cursor()
        return True

    async def _wait(self) -> None:
        """Back off, but not past the next close, the end of patience or the time of a decision."""
        exchange, hole = self._exchange, self.holes.first
        await exchange.clock.measure_if_due()
        if self._doubted:
            return
        if hole and (self._at_the_end or self._in_vain):
            undecidable = hole.decidable_at - self._clock.monotonic()
            longest = undecidable if undecidable > 0 else math.inf if self._in_vain else 0
            await self._clock.sleep(min(self._backoff.next(), longest))
        elif self._at_the_end and self._asked < self.due:
            await exchange.clock.sleep_until(self.due)
        elif self._at_the_end:
            next_close = self._asked + self._period - (self._asked - self.due) % self._period
            closes = (self.unclosed or self.holes.frontier) + self._period
            patience_ends = closes + exchange.patience
            wake = min(time for time in (next_close, patience_ends) if time > self._asked)
            longest = max(wake - exchange.clock.now(), 0) / SECOND
            await self._clock.sleep(min(self._backoff.next(), longest))
            await exchange.clock.measure_if_due()
