"""Deciding when a hole in the replies is a real gap in the market."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from paperpace_strategies.features.bars import NO_BARS, Bars, joined

_SECONDS_APART = 30
_SECONDS_APART_AT_THE_START = 0.1
_DOUBTFUL_REPLIES = 4


class Hole(NamedTuple):
    start: int
    end: int
    """When the bar after it opens."""
    decidable_at: float
    """A reply asked for from then on, by the monotonic clock, can make it a gap."""


class Holes:
    """Holds closed bars back until each hole before them has filled or become a gap.

    A hole is a gap once a later bar has been seen, and a reply 30 s after that still lacks it.
    Bars can be added behind a hole meanwhile, so that many holes share that wait.
    """

    def __init__(self, period: int, start: int, *, follows_a_bar: bool) -> None:
        self._period = period
        self._held = NO_BARS
        self._seen: NDArray[np.float64] = np.empty(0)  # When each was first in a reply.
        self._forming: dict[int, float] = {}  # The same for the bar after them.
        self._gaps_until = 0
        self._doubtful = 0
        self._follows_a_bar = follows_a_bar
        self.expected = start
        """The earliest time at which the next bar to be taken can open."""

    @property
    def frontier(self) -> int:
        """The same for the next bar that has not been seen closed."""
        return int(self._held["time"][-1]) + self._period if len(self._held) else self.expected

    @property
    def first(self) -> Hole | None:
        for index in self._after_holes()[:1]:
            times = self._held["time"]
            start = int(times[index - 1]) + self._period if index else self.expected
            return Hole(max(start, self._gaps_until), int(times[index]), self._decidable()[index])
        return None

    @property
    def ready(self) -> Bars:
        """The bars ahead of the first hole."""
        return self._held[: next(iter(self._after_holes()), None)]

    def count_before(self, time: int) -> int:
        """Of the bars that are held."""
        return int(self._held["time"].searchsorted(time))

    def add(self, closed: Bars, forming: int | None, seen: float) -> bool:
        """Note a reply's bars from `expected` on, in place of any held. Tell whether one is new."""
        count = len(self._held)
        if len(closed):
            first = int(self._held["time"].searchsorted(closed["time"][0]))
            old_times, old_seen = self._held["time"][first:], self._seen[first:]
            bars = joined(closed, self._held[first:])
            times, newest = np.unique(bars["time"], return_index=True)
            first_seen = np.full(len(times), seen)
            for time, since in self._forming.items():
                first_seen[times == time] = since
            first_seen[times.searchsorted(old_times)] = old_seen
            self._held = joined(self._held[:first], bars[newest])
            self._seen = np.append(self._seen[:first], first_seen)
        if forming is not None and forming not in self._forming:
            self._forming = {forming: seen}
        return len(self._held) > count

    def confirm(self, until: int, asked: float, *, doubtful: bool) -> None:
        """A reply has covered the first hole and all up to `until`.

        A `doubtful` one also lacks bars that are known to exist, so it takes several.
        """
        if not (hole := self.first) or asked < hole.decidable_at:
            return
        self._doubtful += doubtful
        if doubtful and self._doubtful < _DOUBTFUL_REPLIES:
            return
        after = self._after_holes()
        for index in after[self._decidable()[after] > asked][:1]:
            until = min(until, int(self._held["time"][index - 1]))
        self._gaps_until = max(self._gaps_until, min(until, int(self._held["time"][-1])))
        self._doubtful = 0

    def take(self, count: int) -> Bars:
        taken, self._held, self._seen = self._held[:count], self._held[count:], self._seen[count:]
        if count:
            self.expected, self._follows_a_bar = int(taken["time"][-1]) + self._period, True
        if not len(self._held):
            self._held, self._seen = NO_BARS, np.empty(0)  # Views would keep a whole history.
        return taken

    def _after_holes(self) -> NDArray[np.intp]:
        times = self._held["time"]
        if not len(times):
            return times
        steps = np.diff(times, prepend=self.expected - self._period)
        return np.flatnonzero((steps >= 2 * self._period) & (times > self._gaps_until))

    def _decidable(self) -> NDArray[np.float64]:
        times = self._seen + _SECONDS_APART
        if not self._follows_a_bar:  # No gap can come of it: the series only starts later.
            times[0] = self._seen[0] + _SECONDS_APART_AT_THE_START
        return times
