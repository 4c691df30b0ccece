"""Whether one forecaster beats another: a confidence sequence, valid however often it is read.

A bar's gain is the rival's log loss less the strategy's. Whatever the label, it lies in a range as
wide as the difference of their logits, which is known beforehand. Hoeffding's lemma and Robbins'
normal mixture then bound the sum of gains at all times at once:

    V = rho + Σ width² / 4        radius = sqrt(V · ln(V / (rho · alpha²)))
"""

import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

from paperpace_strategies.compiled import kernel
from paperpace_strategies.evaluation.summary import Interval, Profit
from paperpace_strategies.features.samples import Floats

_RHO = 10.0
_RHO_OF_RETURNS = 0.01
_YEAR = 365 * 86_400_000
FALSE_ALARMS = 0.05
"""The chance that any of a stream's intervals ever misses. Its comparisons share it equally."""

EVIDENCE = np.dtype([("count", np.int64), ("gain", np.float64), ("variance", np.float64)])


@kernel
def weigh(evidence: np.void, gain: float, width: float) -> None:
    """Add one bar to an `EVIDENCE` record, unless the rival had no forecast for it."""
    if math.isnan(gain):
        return
    evidence["count"] += 1
    evidence["gain"] += gain
    evidence["variance"] += width * width / 4


def interval(evidence: np.void | NDArray[Any], alpha: float) -> tuple[Floats, Floats, Floats]:
    """The mean gain and its lower and upper bounds, for a record or an array of them."""
    radius = _radius(evidence["variance"], _RHO, alpha)
    gain, count = evidence["gain"], evidence["count"]
    return gain / count, (gain - radius) / count, (gain + radius) / count


def advantage(evidence: np.void, alpha: float) -> Interval | None:
    if not evidence["count"]:
        return None
    mean, low, high = map(float, interval(evidence, alpha))
    return Interval(advantage=mean, low=low, high=high)


def profit(total: float, squares: float, strategies: int) -> Profit:
    """From the sum of an account's log returns by bar, and of their squares."""
    radius = float(profit_radius(squares, strategies))
    return Profit(total=total, low=total - radius, high=total + radius)


def profit_radius(squares: Any, strategies: int) -> Any:
    """Exact where returns are symmetric. Profits share false alarms of their own."""
    return _radius(squares, _RHO_OF_RETURNS, FALSE_ALARMS / strategies)


def sharpe(total: float, squares: float, bars: int, elapsed: int) -> float | None:
    """The yearly ratio of the same returns, where the bars span `elapsed` milliseconds."""
    variance = squares / bars - (total / bars) ** 2 if bars > 1 else 0
    return total / bars / math.sqrt(variance * elapsed / bars / _YEAR) if variance > 0 else None


def _radius(variance: Any, rho: float, alpha: float) -> Any:
    return np.sqrt((rho + variance) * np.log((rho + variance) / (rho * alpha**2)))
