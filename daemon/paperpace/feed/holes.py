"""Deciding when a hole in a reply is a real gap in the market."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from paperpace.times import SECOND
from paperpace_strategies.features.bars import NO_BARS, Bars, joined

_MIN_AGE = 30 * SECOND
_SIGHTINGS = 2
_SIGHTINGS_IF_DOUBTFUL = 5


class _Hole(NamedTuple):
    start: int
    end: int


class Holes:
    """A hole is a gap once a later bar exists, a second reply lacks it too, and it is 30 s old."""

    def __init__(self, period: int) -> None:
        self._period = period
        self._sightings: dict[_Hole, int] = {}
        self.held = NO_BARS
        """Closed bars behind a hole. A venue of limited depth may not send them a second time."""

    @property
    def ripe_at(self) -> int:
        """When the first hole is old enough to be a gap. In the past if there is none."""
        return min((hole.end for hole in self._sightings), default=0) + _MIN_AGE + 1

    def release(self, closed: Bars, expected: int, now: int, *, doubtful: bool) -> Bars:
        """Add a reply's new closed bars, and give those ahead of the first hole that may yet fill.

        `expected` is the earliest time at which the first bar could open. Holes in a `doubtful`
        reply must be seen more often.
        """
        bars = closed
        if len(self.held):
            bars = joined(closed, self.held)
            bars = bars[np.unique(bars["time"], return_index=True)[1]]
        # The reply says nothing about what lies beyond its last bar.
        covered = bars["time"][bars["time"] <= closed["time"][-1]]
        needed = _SIGHTINGS_IF_DOUBTFUL if doubtful else _SIGHTINGS
        count = self._passable(covered, expected, now, needed)
        self.held = bars[count:].copy()
        return bars[:count]

    def _passable(self, ends: NDArray[np.int64], expected: int, now: int, needed: int) -> int:
        starts = np.append(expected, ends[:-1] + self._period)
        holes = {
            int(index): _Hole(int(starts[index]), int(ends[index]))
            for index in np.flatnonzero(ends - starts >= self._period)
        }
        self._sightings = {hole: self._sightings.get(hole, 0) + 1 for hole in holes.values()}
        for index, hole in holes.items():
            if self._sightings[hole] < needed or now - hole.end <= _MIN_AGE:
                return index
            del self._sightings[hole]
        return len(ends)
