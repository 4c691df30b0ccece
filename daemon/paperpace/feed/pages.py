"""Which span of a stream to ask for next."""

import sys
from collections.abc import Awaitable, Callable
from typing import NamedTuple

from paperpace.exchange.client import Exchange
from paperpace.exchange.errors import FeedError
from paperpace.feed.reach import find_depth
from paperpace.feed.read_ahead import ReadAhead, Reply
from paperpace.health import ErrorKind
from paperpace.stream import Stream
from paperpace.times import SECOND
from paperpace_strategies.features.bars import Bars

_SHARED_BARS = 2  # By one page and the next.
_SMALLEST_LIMIT = 50  # ccxt cuts a reply to the limit, and repeated rows count towards it.
_LONGEST_REREAD = 40  # In periods, since the recent bars of a thin market are far apart.
_PASSES_BEFORE_WATCHING = 2
_REST_PER_PAGE = 60 * SECOND
_REFUSALS_BEFORE_SEARCH = 3
_PAGES_AHEAD = 8


class BarPage(NamedTuple):
    bars: Bars
    asked: int
    end: int
    """How far it speaks for if it has no bars."""
    first: bool = False
    """Whether it starts at the cursor."""
    thorough: bool = True
    """Whether every page since the cursor has just been found to hold no new bar."""


class Pager:
    """A pass starts at the cursor and, since a fixed window is empty inside a gap, moves on.

    When passes keep finding a market silent, only the newest page is watched between them, so
    that a dead market does not use up the exchange's rate limit.
    """

    def __init__(self, exchange: Exchange, stream: Stream, end: int | None) -> None:
        self._exchange, self._stream, self._period = exchange, stream, stream.period
        self._end = end or sys.maxsize
        self._size, self._depth = exchange.page_size(stream), exchange.quirks.depth
        self._replies = ReadAhead(exchange, stream, _PAGES_AHEAD if end else 0, self._end)
        self._position: int | None = None
        self._thorough = True
        self._pages = self._next_pass = self._refusals = 0
        self.empty_passes = 0

    async def next(self, cursor: int, recent: Bars) -> BarPage:
        """The next page of the pass. Its first can reach back, to read `recent` bars again."""
        period, now = self._period, self._exchange.clock.now()
        since = cursor - _SHARED_BARS * period
        if len(recent):
            furthest = cursor - min(_LONGEST_REREAD, self._size // 2) * period
            since = min(since, max(int(recent["time"][0]), furthest))
        since, watching = self._position or since, now < self._next_pass
        if watching:
            since = max(since, now - min(_SMALLEST_LIMIT, self._size) // 2 * period)
        page = await self._read(self._replies.read, since, now)
        first = self._position is None and not watching
        return page._replace(first=first, thorough=self._thorough and not watching)

    async def again(self, start: int, through: int | None) -> BarPage:
        """A page from `start`, which need reach no further than the bar that opens at `through`."""
        since = start - _SHARED_BARS * self._period
        return await self._read(
            self._replies.read_aside, since, through or self._exchange.clock.now()
        )

    def move_on(self, page: BarPage, unclosed: int | None) -> bool:
        """Go on from a page with no new closed bar. Tell whether the pass has any left."""
        reached = max(page.end, unclosed or 0)
        if reached <= min(page.asked, self._end):
            self._position = reached - _SHARED_BARS * self._period
            self._thorough &= unclosed is None
            self._pages += 1
            return True
        if page.asked >= self._next_pass:
            self.empty_passes += 1
            if self.empty_passes >= _PASSES_BEFORE_WATCHING and self._pages:
                self._next_pass = page.asked + self._pages * _REST_PER_PAGE
        self._position, self._thorough, self._pages = None, True, 0
        return False

    def return_to_cursor(self) -> None:
        self._position, self._thorough = None, True
        self._pages = self._next_pass = self.empty_passes = 0

    def close(self) -> None:
        self._replies.cancel()

    async def _read(
        self, read: Callable[[int, int], Awaitable[Reply]], since: int, through: int
    ) -> BarPage:
        exchange, period, now = self._exchange, self._period, self._exchange.clock.now()
        # To some venues, zero means "the newest bars".
        since = max(since, now - self._depth * period if self._depth else 0, SECOND)
        limit = min(
            max((through - since) // period + 1 + _SHARED_BARS, _SMALLEST_LIMIT), self._size
        )
        try:
            bars, asked = await read(since, limit)
        except FeedError as error:
            self._refusals += error.kind is ErrorKind.REFUSED
            if self._refusals >= _REFUSALS_BEFORE_SEARCH and since + limit * period < now:
                self._refusals = 0
                self._depth = await find_depth(exchange, self._stream, since) or self._depth
            raise
        self._refusals = 0
        return BarPage(bars, asked, since + min(limit, exchange.known_span(self._stream)) * period)
