"""Inferring the timeframe from the steps between bars, and finding a step that belies it."""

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
    # In a short file, the one step that daylight saving shortens counts as common.
    usual = int(sizes[counts.argmax()])
    return usual if _HOUR < period == usual - _HOUR else period


def first_misfit(steps: Steps, period: int) -> tuple[int, str] | None:
    """Give the index of the first step that this timeframe cannot explain, and why."""
    timeframe = format_duration(period)
    if (index := _first_stray(steps, period)) is not None:
        step = format_duration(int(steps[index]))
        return index, f"this bar is {step} after the one before, but the timeframe is {timeframe}"
    if (index := _first_coarse_stretch(steps, period)) is not None:
        step = format_duration(int(steps[index]))
        return index, f"from here the timeframe is {step}, but elsewhere it is {timeframe}"
    return None


def _first_stray(steps: Steps, period: int) -> int | None:
    """Bars that follow a local clock move by an hour, but only when the season changes."""
    off = np.flatnonzero(steps % period) if period else np.empty(0, int)
    if not len(off):
        return None
    moved = steps[off]
    by_an_hour = ((moved + _HOUR) % period == 0) | ((moved - _HOUR) % period == 0)
    seasonal = np.diff(steps.cumsum()[off], append=np.iinfo(np.int64).max) >= _SHORTEST_SEASON
    strays = off[~(by_an_hour & seasonal & (2 * moved >= period))]
    return int(strays[0]) if len(strays) else None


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
