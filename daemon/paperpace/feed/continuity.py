"""Whether an exchange's bars go on with the series taken so far, or revise it, or break it."""

import shlex

import numpy as np

from paperpace.errors import FatalError
from paperpace.stream import Stream
from paperpace_strategies.features.bars import BAR, NO_BARS, Bars, joined

OVERLAP_BARS = 16
"""How many of the last bars are compared with the exchange's."""

_ROUNDING = 1e-6


class DiscontinuityError(FatalError):
    """The bars from `time` on cannot be joined to those before. It names no stream."""

    def __init__(self, message: str, time: int) -> None:
        super().__init__(message)
        self.time = time


def reset_advice(stream: Stream) -> str:
    """The remedy for a stream that cannot go on from its stored bars."""
    flags = " ".join(f"--{key} {shlex.quote(value)}" for key, value in stream._asdict().items())
    return f"stop the daemon, run `paperpace reset {flags}`, and start it again"


def are_other_markets(ours: Bars, theirs: Bars) -> bool:
    """Whether most bars that are in both open and close at other prices.

    A revision adds late trades to a bar, which leaves its open alone. One bar is not enough,
    unless we have no more.
    """
    _, here, there = np.intersect1d(ours["time"], theirs["time"], return_indices=True)
    opens, closes = (
        abs(ours[price][here] / theirs[price][there] - 1) > _ROUNDING for price in ("open", "close")
    )
    differing = int((opens & closes).sum())
    return 2 * differing > len(here) and differing >= min(len(ours), 2)


class RecentBars:
    """The last bars handed out."""

    def __init__(self, bars: Bars) -> None:
        self.bars = NO_BARS
        self._revisions: set[tuple[float, ...]] = set()
        self.add(bars)

    def add(self, bars: Bars) -> None:
        self.bars = joined(self.bars, bars[-OVERLAP_BARS:])[-OVERLAP_BARS:]
        self._revisions = {bar for bar in self._revisions if bar[0] >= self.bars["time"][0]}

    def revised(self, closed: Bars) -> Bars:
        """Those that were handed out with other values. Each new version is given once."""
        taken = {bar[0]: bar for bar in self.bars.tolist()}
        news = [
            bar
            for bar in closed.tolist()
            if taken.get(bar[0], bar) != bar and bar not in self._revisions
        ]
        self._revisions.update(news)
        return np.array(news, BAR)
