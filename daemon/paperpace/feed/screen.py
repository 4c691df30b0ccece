"""Sorting the bars of a reply by what may be done with them."""

from typing import NamedTuple

import numpy as np

from paperpace.exchange.client import Exchange
from paperpace.exchange.rows import is_round, on_grid
from paperpace.feed.closed import ClosingRule
from paperpace.stream import Stream
from paperpace.times import SECOND
from paperpace_strategies.features.bars import Bars

_GRID_BARS = 48
_CLOCK_SLACK = 2 * SECOND


class Screened(NamedTuple):
    bars: Bars
    """All that are on the grid and have begun."""
    closed: Bars
    """The first so many of those."""
    unclosed: int | None
    """When the first new bar opens that cannot be called closed."""
    off_grid: Bars
    """Rows off the grid that are later than all on it."""
    last: int
    """When the last of `bars` opens, or zero."""


class Screen:
    def __init__(self, exchange: Exchange, stream: Stream, anchor: int | None) -> None:
        self._exchange, self._stream, self._period = exchange, stream, stream.period
        self.anchor = anchor
        """A time on the stream's grid, once a bar has been accepted."""
        self.closing = ClosingRule(exchange, stream.period)

    async def sort(self, rows: Bars, asked: int, frontier: int) -> Screened:
        """Bars are new if they open at `frontier` or later."""
        exchange, clock = self._exchange, self._exchange.clock
        ahead = rows["time"][(rows["time"] > clock.now() + _CLOCK_SLACK) & (rows["volume"] > 0)]
        if len(ahead) > 1:
            clock.saw_future_bars(int(ahead[1]))
        # A row from the future is no successor: it would vouch for a bar that is still forming.
        rows = rows[rows["time"] <= asked]
        anchor = await self._first_anchor(rows, asked) if self.anchor is None else self.anchor
        bars = on_grid(rows, self._period, anchor)
        if off := len(rows) - len(bars):
            exchange.bad_reply(f"{off} {self._stream.symbol} rows are off the grid")
        newest = int(bars["time"][-1]) if len(bars) else 0
        clock.saw_bar(newest)

        closed = self.closing.closed(bars, asked)
        old = int(bars["time"].searchsorted(frontier))
        unclosed = next(iter(bars["time"][max(old, len(closed)) :].tolist()), None)
        if await self._is_padding(closed[old:]):
            traded = np.flatnonzero(closed["volume"][old:]).max(initial=-1)
            closed, unclosed = closed[: old + traded + 1], None
        return Screened(bars, closed, unclosed, rows[rows["time"] > newest], newest)

    async def _is_padding(self, new: Bars) -> bool:
        """A delisted perpetual can go on making flat bars for ever."""
        exchange, symbol = self._exchange, self._stream.symbol
        idle = len(new) > 0 and new["volume"][-1] == 0 and not exchange.terms(symbol).spot
        return idle and await exchange.is_inactive(symbol)

    async def _first_anchor(self, rows: Bars, now: int) -> int | None:
        """A time on the venue's grid, or None to go by most of these rows."""
        if is_round(on_grid(rows, self._period, None), self._period):
            return None
        # Old bars can be off the grid for weeks. Anchored on those, no later bar would be taken.
        count = min(_GRID_BARS, self._exchange.page_size(self._stream))
        since = max(now - count * self._period, SECOND)
        newest = await self._exchange.fetch_bars(self._stream, since, count)
        newest = on_grid(newest, self._period, None)
        return int(newest["time"][0]) if len(newest) else 0
