"""Which bars of a reply are finished.

A forming bar taken as closed corrupts everything after it, and waiting costs little. So every
doubt here is settled by waiting.
"""

import math

from paperpace.exchange.client import Exchange
from paperpace.times import SECOND
from paperpace_strategies.features.bars import NO_BARS, Bars

_STILL = 2 * SECOND


def latest_closed_index(bars: Bars, period: int, now: int) -> int | None:
    """The last bar if its time is up, else the one before it. None for fewer than two bars."""
    if len(bars) < 2:
        return None
    last = len(bars) - 1
    return last if bars["time"][last] + period <= now else last - 1


def closed_bars(bars: Bars, period: int, now: int, settle: int, patience: int) -> Bars:
    """The bars that closed at least `settle` before `now`, the time the request was sent.

    The last bar has no successor to vouch for it, so it may come from a lagging server. It is
    taken only `patience` after its close.
    """
    trusted = now - patience
    index = latest_closed_index(bars, period, trusted)
    finished = bars[bars["time"] + period <= trusted] if index is None else bars[: index + 1]
    settled: Bars = finished[finished["time"] + period + settle <= now]
    return settled


class ClosingRule:
    """Applies `closed_bars`, and lets patience close a bar only if the bars bear the clock out.

    They do so if some bar was seen long enough ago to prove the time, or if the host's clock
    agrees with the exchange's and this bar has stopped changing.
    """

    def __init__(self, exchange: Exchange, period: int) -> None:
        self._exchange, self._period = exchange, period
        self._last, self._last_since = NO_BARS, 0
        self.undecided = False
        """Whether only another look is needed to close the last bar."""

    def closed(self, bars: Bars, now: int) -> Bars:
        exchange, clock = self._exchange, self._exchange.clock
        if bars[-1:].tolist() != self._last.tolist():
            self._last, self._last_since = bars[-1:].copy(), now
        still = now - self._last_since >= min(exchange.patience / 2, _STILL)
        unproven = 0 if still and clock.agrees_with_host else clock.unproven
        patience = exchange.patience + math.ceil(min(unproven, now))
        closed = closed_bars(bars, self._period, now, exchange.settle, patience)
        waited = bars["time"][len(closed) :] + self._period + exchange.patience <= now
        self.undecided = not still and clock.agrees_with_host and bool(waited.any())
        return closed
