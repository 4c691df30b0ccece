"""Inferring the timeframe from the steps between bars, and finding a step that belies it."""

from math import gcd
from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

from paperpace.times import DAY, format_duration

Steps: TypeAlias = NDArray[np.int64]

_HOUR = DAY // 24
_COMMON_SHARE = 0.05
_SHORTEST_SEASON = 14 * DAY
_STRETCH = 4  # Equal steps in a row: a working week of daily bars.
_TELLING_STEPS = 10


def infer_period(steps: Steps) -> int:
    """The shortest common step between bars, or 0 if there is none. Longer ones are gaps."""
    sizes, counts = np.unique(steps[steps > 0], return_counts=True)
    if not len(sizes):
        return 0
    if 2 * counts.max() < counts.sum() and not (sizes % sizes[0]).any():
        return int(sizes[0])  # A market so thin that neighbouring bars are rare.
    period = int(sizes[counts >= min(_COMMON_SHARE * counts.sum(), counts.max())][0])
    usual = int(sizes[counts.argmax()])  # A late open or daylight saving shortens some steps.
    return usual if usual % period and 3 * period >= 2 * usual else period


def lateness(times: Steps, period: int) -> Steps:
    """How long after its place each bar opens, if that is only a little, as after a break."""
    unit = gcd(period, _HOUR)  # Daylight saving moves bars by a multiple of this.
    phases, counts = np.unique(times % unit, return_counts=True)
    delays: Steps = (times - phases[counts.argmax()]) % unit
    delays[3 * delays > unit] = 0
    return delays


def unfinished(times: Steps, period: int, lasts: list[int]) -> NDArray[np.intp]:
    """Find which of the files' last bars are off the grid: Yahoo ends with the latest trade."""
    if len(times) <= _STRETCH:
        return np.empty(0, int)
    ends: NDArray[np.intp] = np.unique(times.searchsorted(lasts))
    steps = times[ends] - times[ends - 1]
    return ends.compress((ends > 0) & (steps % period != 0) & ~_by_an_hour(steps, period))


def first_misfit(steps: Steps, period: int) -> tuple[int, str] | None:
    """Give the index of the first step that this timeframe cannot explain, and why."""
    if not period:
        return None
    timeframe = format_duration(period)
    if (index := _first_stray(steps, period)) is not None:
        step = format_duration(int(steps[index])) if steps[index] else "too soon"
        return index, f"this bar is {step} after the one before, but the timeframe is {timeframe}"
    if (index := _first_coarse_stretch(steps, period)) is not None:
        step = format_duration(int(steps[index]))
        return index, f"from here the timeframe is {step}, but elsewhere it is {timeframe}"
    return None


def _first_stray(steps: Steps, period: int) -> int | None:
    """Bars that follow a local clock move by an hour, but only when the season changes."""
    off = np.flatnonzero((steps % period != 0) | (steps == 0))
    seasonal = np.diff(steps.cumsum()[off], append=np.iinfo(np.int64).max) >= _SHORTEST_SEASON
    strays = off[~(_by_an_hour(steps[off], period) & seasonal)]
    return int(strays[0]) if len(strays) else None


def _by_an_hour(steps: Steps, period: int) -> NDArray[np.bool]:
    return np.isin(steps % period, (_HOUR % period, -_HOUR % period)) & (2 * steps >= period)


def _first_coarse_stretch(steps: Steps, period: int) -> int | None:
    """Gaps are irregular. Where most are one even stretch, those bars are of a longer timeframe."""
    gaps = np.flatnonzero(2 * steps > 3 * period)
    starts = np.flatnonzero(
        (np.diff(gaps, prepend=-2) > 1) | (np.diff(steps[gaps], prepend=0) != 0)
    )
    lengths = np.diff(starts, append=len(gaps))
    even = lengths >= _STRETCH
    if lengths[even].sum() < max(_TELLING_STEPS, len(gaps) / 2):
        return None
    return int(gaps[starts[even][0]])
