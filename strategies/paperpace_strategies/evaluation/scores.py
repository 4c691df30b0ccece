"""How good forecasts were."""

import math

import numpy as np

from paperpace_strategies.compiled import kernel
from paperpace_strategies.features.samples import Floats

_CLAMP = 1e-6
COIN_LOSS = math.log(2)
SCORES = np.dtype(
    [("count", np.int64), ("log_loss", np.float64), ("brier", np.float64), ("correct", np.int64)]
)


def published(forecasts: Floats) -> Floats:
    """Keep forecasts away from certainty, so that no loss is infinite."""
    return np.minimum(np.maximum(forecasts, _CLAMP), 1 - _CLAMP)


@kernel
def log_loss(forecast: float, label: float) -> float:
    """In nats. A coin scores ln 2."""
    return -math.log(forecast if label else 1 - forecast)


@kernel
def score(scores: np.void, forecast: float, label: float, loss: float) -> None:
    """Add one bar to a `SCORES` record of sums."""
    scores["count"] += 1
    scores["log_loss"] += loss
    scores["brier"] += (forecast - label) ** 2
    scores["correct"] += (forecast >= 0.5) == (label == 1)


def mean(scores: np.void, name: str) -> float | None:
    return float(scores[name] / scores["count"]) if scores["count"] else None
