"""Standard scores of the features. All strategies of an experiment get the same ones."""

import math
from typing import ClassVar

import numpy as np

from paperpace_strategies.compiled import kernel
from paperpace_strategies.features.basic import FEATURE_COUNT, FEATURES
from paperpace_strategies.features.samples import Floats
from paperpace_strategies.state import Stateful

_CONSTANT = 1e-12
_RETURN, _RANGE, _VOLUME = map(FEATURES.index, ("return", "range", "volume_change"))
_RANGE_ALPHA = 2 / (20 + 1)  # A 20-bar exponential moving average.


def moments(rows: Floats) -> tuple[Floats, Floats]:
    """Each column's mean and standard deviation, which counts as 1 if the column is constant."""
    mean = rows.sum(axis=0) / len(rows)
    deviation = np.sqrt(((rows - mean) ** 2).sum(axis=0) / len(rows))
    return mean, np.where(deviation <= _CONSTANT, 1.0, deviation)


class Scaler(Stateful):
    """Its statistics are frozen in the warm-up."""

    saved: ClassVar[tuple[str, ...]] = ("_mean", "_deviation")
    clip = 6.0

    def __init__(self) -> None:
        self._mean, self._deviation = np.zeros(FEATURE_COUNT), np.ones(FEATURE_COUNT)

    def fit(self, features: Floats) -> None:
        self._mean, self._deviation = moments(features)

    def scale(self, features: Floats) -> Floats:
        """Each row passes through once, in time order, beginning with those that `fit` saw."""
        return ((features - self._mean) / self._deviation).clip(-self.clip, self.clip)


class OnlineScaler(Scaler):
    """Each row after the fitted ones joins the statistics, and is then scaled by them."""

    saved = (*Scaler.saved, "_squares", "_count", "_pending")

    def __init__(self) -> None:
        super().__init__()
        self._squares = np.zeros(FEATURE_COUNT)
        self._count = self._pending = 0

    def fit(self, features: Floats) -> None:
        super().fit(features)
        self._squares = ((features - self._mean) ** 2).sum(axis=0)
        self._count = self._pending = len(features)

    def scale(self, features: Floats) -> Floats:
        fitted, later = super().scale(features[: self._pending]), features[self._pending :]
        scores = _running_scores(later, self._mean, self._squares, self._count)
        self._count += len(later)
        self._pending -= len(fitted)
        return np.concatenate((fitted, scores.clip(-self.clip, self.clip)))


class VolatilityScaler(Scaler):
    """Price features are first divided by a trailing average of the range, so that a calm week
    and a wild one look alike. A move from the previous close counts as range if it is larger.
    """

    saved = (*Scaler.saved, "_range")
    clip = 3.0

    def __init__(self) -> None:
        super().__init__()
        self._range = 0.0

    def fit(self, features: Floats) -> None:
        self._range = float(_ranges(features).mean())
        super().fit(_per_range(features, _ranges(features), self._range)[0])

    def scale(self, features: Floats) -> Floats:
        relative, self._range = _per_range(features, _ranges(features), self._range)
        return super().scale(relative)


SCALERS: dict[str, type[Scaler]] = {
    "fixed": Scaler,
    "online": OnlineScaler,
    "volatility": VolatilityScaler,
}


@kernel
def _running_scores(rows: Floats, mean: Floats, squares: Floats, count: int) -> Floats:
    """Welford's update of the means and the sums of squared deviations, in place."""
    scores = np.empty_like(rows)
    for i in range(len(rows)):
        count += 1
        for j in range(FEATURE_COUNT):
            surprise = rows[i, j] - mean[j]
            mean[j] += surprise / count
            squares[j] += surprise * (rows[i, j] - mean[j])
            deviation = math.sqrt(squares[j] / count)
            scores[i, j] = (rows[i, j] - mean[j]) / (deviation if deviation > _CONSTANT else 1.0)
    return scores


def _ranges(rows: Floats) -> Floats:
    return np.maximum(rows[:, _RANGE], abs(rows[:, _RETURN]))


@kernel
def _per_range(rows: Floats, ranges: Floats, average: float) -> tuple[Floats, float]:
    relative = rows.copy()
    for i in range(len(rows)):
        average += _RANGE_ALPHA * (ranges[i] - average)
        for j in range(FEATURE_COUNT):
            if j != _VOLUME:
                relative[i, j] /= max(average, _CONSTANT)
    return relative, average
