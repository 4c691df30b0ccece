"""What a strategy says after each bar. Every score follows from these and the bars."""

import math
from typing import NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from paperpace_strategies.compiled import kernel
from paperpace_strategies.features.bars import Bars
from paperpace_strategies.features.samples import Floats

FORECAST = np.dtype([("probability", np.float64), ("drift", np.float64), ("made", np.int64)])

Forecasts: TypeAlias = NDArray[np.void]
"""An array of `FORECAST` records, one after each bar from the last of the warm-up on.

`probability` is that the next bar closes up, or NaN while the strategy has failed. `drift` is how
far the model then was from its start, and `made` is the time, in Unix milliseconds.
"""

NO_FORECASTS: Forecasts = np.empty(0, FORECAST)

HINDSIGHT = np.iinfo(np.int64).max
"""The time of a forecast that is made after all bars have ended, as in a replay."""

TOLERANCE = 1e-9
"""How far results may differ between machines and builds. On one, they do not differ at all."""

_CLAMP = 1e-6


def published(probabilities: Floats) -> Floats:
    """Keep forecasts away from certainty, so that no loss is infinite."""
    return np.minimum(np.maximum(probabilities, _CLAMP), 1 - _CLAMP)


@kernel
def log_loss(probability: float, label: float) -> float:
    """In nats. A coin scores ln 2."""
    return -math.log(probability if label else 1 - probability)


class Disagreement(NamedTuple):
    """A forecast that a learner did not repeat."""

    time: int
    recorded: float
    made: float


def first_disagreement(bars: Bars, recorded: Forecasts, made: Forecasts) -> Disagreement | None:
    """Compare as many as there are of both. A failure on either side contradicts nothing."""
    count = min(len(recorded), len(made))
    old, new = recorded["probability"][:count], made["probability"][:count]
    for i in np.flatnonzero(abs(old - new) > TOLERANCE):
        return Disagreement(int(bars["time"][i]), float(old[i]), float(new[i]))
    return None
