"""Which bars of a reply are finished.

A forming bar taken as closed corrupts everything after it, and waiting costs little. So every
doubt here is settled by waiting.
"""

from paperpace_strategies.features.bars import Bars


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
