"""The phases of a market, and results by phase.

Cut points come from the whole run, so these describe it and test nothing.
"""

from itertools import pairwise
from typing import NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from paperpace.times import DAY
from paperpace_strategies.features.bars import Bars
from paperpace_strategies.features.samples import Floats

Integers: TypeAlias = NDArray[np.int64]

LOOKBACK = 96
THIRDS = ("low", "middle", "high")
_AGES = (1, 13, 25, 49, 97, 193, 385)
_CALENDAR = {"month": ("M", "%b %Y"), "day": ("D", "%b %d"), "hour": ("h", "%a %H:00")}
_NONE = -1


class Groups(NamedTuple):
    names: list[str]
    of_bar: Integers
    """Each scored bar's index in `names`, or -1."""


class Means(NamedTuple):
    """For each group. They are NaN where it has no bars."""

    bars: Integers
    mean: Floats
    error: Floats
    """The standard error, as if the bars were independent."""


def means(groups: Groups, values: Floats) -> Means:
    """`values` are those of the first scored bars, and NaN for one that does not count."""
    slots = np.where(np.isnan(values), _NONE, groups.of_bar[: len(values)]) + 1
    bars, total, squares = (
        np.bincount(slots, weights, len(groups.names) + 1)[1:]
        for weights in (None, values, values**2)
    )
    with np.errstate(divide="ignore", invalid="ignore"):
        mean = total / bars
        return Means(bars, mean, np.sqrt(np.maximum(squares / bars - mean**2, 0) / (bars - 1)))


def conditions(bars: Bars) -> dict[str, Floats]:
    """Volatility and trend strength over the bars before each bar; NaN where they are too few."""
    returns = np.diff(np.log(bars["close"]))

    def before(values: Floats) -> Floats:
        totals = np.append(0, values.cumsum())
        sums = np.full(len(bars), np.nan)
        sums[LOOKBACK + 1 :] = totals[LOOKBACK:-1] - totals[: -LOOKBACK - 1]
        return sums

    net, travelled = before(returns), before(np.abs(returns))
    variance = before(returns**2) / LOOKBACK - (net / LOOKBACK) ** 2
    return {
        "volatility": np.sqrt(np.maximum(variance, 0)),
        "trend strength": np.abs(net) / np.where(travelled == 0, 1, travelled),
    }


def thirds(values: Floats) -> Groups:
    known = ~np.isnan(values)
    cuts = np.quantile(values[known], [1 / 3, 2 / 3]) if known.any() else np.zeros(2)
    return Groups(list(THIRDS), np.where(known, np.searchsorted(cuts, values), _NONE))


def since_change(phases: Groups) -> Groups:
    """Group bars by their number since a passage from the lowest third to the highest, or back.

    The middle third changes nothing, or hovering at a cut point would count as many changes.
    """
    outer = np.flatnonzero((phases.of_bar == 0) | (phases.of_bar == len(THIRDS) - 1))
    changes = outer[1:][np.diff(phases.of_bar[outer]) != 0]
    latest = np.full(len(phases.of_bar), _NONE)
    latest[changes] = changes
    latest = np.maximum.accumulate(latest)
    ages = np.where(latest == _NONE, 0, np.arange(len(latest)) - latest + 1)
    names = [f"{a}-{b - 1}" for a, b in pairwise(_AGES)] + [f"{_AGES[-1]}+"]
    return Groups(names, np.searchsorted(_AGES, ages, side="right") - 1)


def calendar(times: Integers) -> tuple[str, Groups]:
    """Months, or days or hours for a run too short for those. Gives the unit's name too."""
    span = times[-1] - times[0]
    unit = "month" if span >= 60 * DAY else "day" if span >= 2 * DAY else "hour"
    code, spec = _CALENDAR[unit]
    whole = times.astype("datetime64[ms]").astype(f"datetime64[{code}]")
    starts = np.append(True, whole[1:] != whole[:-1])
    names = [format(start, spec) for start in whole[starts].tolist()]
    return unit, Groups(names, starts.cumsum() - 1)
