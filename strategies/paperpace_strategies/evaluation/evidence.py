"""Whether one forecaster beats another: a confidence sequence, valid however often it is read.

A bar's gain is the rival's log loss less the strategy's. Whatever the label, it lies in a range as
wide as the difference of their logits, which is known beforehand. Hoeffding's lemma and Robbins'
normal mixture then bound the sum of gains at all times at once:

    V = rho + Σ width² / 4        radius = sqrt(V · ln(V / (rho · alpha²)))
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from paperpace_strategies.compiled import kernel
from paperpace_strategies.features.samples import Floats

_RHO = 10.0
FALSE_ALARMS = 0.05
"""The chance that any of a stream's intervals ever misses. Its comparisons share it equally."""

EVIDENCE = np.dtype([("count", np.int64), ("gain", np.float64), ("variance", np.float64)])


@kernel
def weigh(evidence: np.void, gain: float, width: float) -> None:
    """Add one bar to an `EVIDENCE` record."""
    evidence["count"] += 1
    evidence["gain"] += gain
    evidence["variance"] += width * width / 4


def interval(evidence: np.void | NDArray[Any], alpha: float) -> tuple[Floats, Floats, Floats]:
    """The mean gain and its lower and upper bounds, for a record or an array of them."""
    variance = _RHO + evidence["variance"]
    radius = np.sqrt(variance * np.log(variance / (_RHO * alpha**2)))
    gain, count = evidence["gain"], evidence["count"]
    return gain / count, (gain - radius) / count, (gain + radius) / count
