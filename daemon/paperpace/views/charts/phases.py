"""The phases of a market. Cut points come from the whole run, so they only describe it."""

from typing import NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from paperpace_strategies.features.bars import PIECE
from paperpace_strategies.features.samples import Floats

Integers: TypeAlias = NDArray[np.int64]

LOOKBACK = 96
THIRDS = ("low", "middle", "high")
_MOST_PERIODS = 18
_CALENDAR = (
    ("hour", "h", "%a %H:00"),
    ("day", "D", "%d %b"),
    ("week", "W", "%d %b"),
    ("month", "M", "%b %Y"),
    ("quarter", "3M", "%b %Y"),
    ("year", "Y", "%Y"),
    ("decade", "10Y", "%Ys"),
)


class Phases(NamedTuple):
    names: list[str]
    of_bar: NDArray[np.int8]
    """Each bar's index in `names`. One past them stands for a bar that is in none."""


def conditions(closes: Floats) -> dict[str, NDArray[np.float32]]:
    """Volatility and trend strength over the bars before each bar; NaN where they are too few."""
    volatility, trend = np.full((2, len(closes)), np.nan, np.float32)
    for first in range(LOOKBACK + 1, len(closes), PIECE):
        returns = np.diff(np.log(closes[:-1][first - LOOKBACK - 1 : first + PIECE - 1]))
        net, travelled, squares = map(_moving_sum, (returns, np.abs(returns), returns**2))
        variance = squares / LOOKBACK - (net / LOOKBACK) ** 2
        volatility[first : first + PIECE] = np.sqrt(np.maximum(variance, 0))
        trend[first : first + PIECE] = np.abs(net) / np.where(travelled == 0, 1, travelled)
    return {"volatility": volatility, "trend strength": trend}


def thirds(values: NDArray[np.floating]) -> Phases:
    unknown = np.isnan(values)
    low, high = (0, 0) if unknown.all() else np.quantile(values[~unknown], [1 / 3, 2 / 3])
    of_bar = (values > low).astype(np.int8) + (values > high)
    of_bar[unknown] = len(THIRDS)
    return Phases(list(THIRDS), of_bar)


def calendar(times: Integers) -> tuple[str, Phases]:
    """The shortest unit of which the run covers few, and its periods, named by their starts."""
    for unit, code, spec in _CALENDAR:  # noqa: B007
        first, last = times[[0, -1]].astype("datetime64[ms]").astype(f"datetime64[{code}]")
        if (last - first).astype(int) < _MOST_PERIODS:
            break
    starts = np.arange(first, last + 1).astype("datetime64[ms]")
    counts = np.diff(np.searchsorted(times, starts.astype(np.int64)), append=len(times))
    names = [format(start, spec) for start in starts.tolist()]
    return unit, Phases(names, np.repeat(np.arange(len(names), dtype=np.int8), counts))


def _moving_sum(values: Floats) -> Floats:
    totals: Floats = np.append(0, values.cumsum())
    return totals[LOOKBACK:] - totals[:-LOOKBACK]
