"""Standard scores of features."""

import math
from collections.abc import Sequence
from typing import ClassVar

import numpy as np

from paperpace_strategies.compiled import kernel
from paperpace_strategies.features.samples import Floats
from paperpace_strategies.state import Stateful

_CONSTANT = 1e-12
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

    def __init__(self, names: Sequence[str]) -> None:
        """`names` are those of the columns."""
        self._mean, self._deviation = np.zeros(len(names)), np.ones(len(names))

    def fit(self, features: Floats) -> None:
        self._mean, self._deviation = moments(features)

    def scale(self, features: Floats) -> Floats:
        """Each row passes through once, in time order, beginning with those that `fit` saw."""
        return _scores(features, self._mean, self._deviation, self.clip)


class OnlineScaler(Scaler):
    """Each row after the fitted ones joins the statistics, and is then scaled by them."""

    saved = (*Scaler.saved, "_squares", "_count", "_pending")

    def __init__(self, names: Sequence[str]) -> None:
        super().__init__(names)
        self._squares = np.zeros(len(names))
        self._count = self._pending = 0

    def fit(self, features: Floats) -> None:
        super().fit(features)
        self._squares = ((features - self._mean) ** 2).sum(axis=0)
        self._count = self._pending = len(features)

    def scale(self, features: Floats) -> Floats:
        fitted, later = super().scale(features[: self._pending]), features[self._pending :]
        scores = _running_scores(later, self._mean, self._squares, self._count, self.clip)
        self._count += len(later)
        self._pending -= len(fitted)
        return np.concatenate((fitted, scores))


class RunningScaler(OnlineScaler):
    """Every row is scaled by itself and those before it, from the very first."""

    clip = 4.0

    def fit(self, features: Floats) -> None:
        pass


class VolatilityScaler(Scaler):
    """Price features are first divided by a trailing average of the range, so that a calm week
    and a wild one look alike. A move from the previous close counts as range if it is larger.
    """

    saved = (*Scaler.saved, "_range")
    clip = 3.0

    def __init__(self, names: Sequence[str]) -> None:
        super().__init__(names)
        self._moves = [names.index("return"), names.index("range")]
        self._volume, self._range = names.index("volume_change"), 0.0

    def fit(self, features: Floats) -> None:
        ranges = self._ranges(features)
        self._range = float(ranges.mean())
        super().fit(_per_range(features, ranges, self._range, self._volume)[0])

    def scale(self, features: Floats) -> Floats:
        relative, self._range = _per_range(
            features, self._ranges(features), self._range, self._volume
        )
        return super().scale(relative)

    def _ranges(self, features: Floats) -> Floats:
        ranges: Floats = abs(features[:, self._moves]).max(axis=1)
        return ranges


SCALERS: dict[str, type[Scaler]] = {
    "fixed": Scaler,
    "online": OnlineScaler,
    "volatility": VolatilityScaler,
}


@kernel
def _scores(rows: Floats, mean: Floats, deviation: Floats, clip: float) -> Floats:
    scores = np.empty(rows.shape)
    for i in range(len(rows)):
        for j in range(rows.shape[1]):
            scores[i, j] = min(max((rows[i, j] - mean[j]) / deviation[j], -clip), clip)
    return scores


@kernel
def _running_scores(rows: Floats, mean: Floats, squares: Floats, count: int, clip: float) -> Floats:
    """Welford's update of the means and the sums of squared deviations, in place."""
    scores = np.empty_like(rows)
    for i in range(len(rows)):
        count += 1
        for j in range(rows.shape[1]):
            surprise = rows[i, j] - mean[j]
            mean[j] += surprise / count
            squares[j] += surprise * (rows[i, j] - mean[j])
            deviation = math.sqrt(squares[j] / count)
            score = (rows[i, j] - mean[j]) / (deviation if deviation > _CONSTANT else 1.0)
            scores[i, j] = min(max(score, -clip), clip)
    return scores


@kernel
def _per_range(rows: Floats, ranges: Floats, average: float, volume: int) -> tuple[Floats, float]:
    relative = rows.copy()
    for i in range(len(rows)):
        average += _RANGE_ALPHA * (ranges[i] - average)
        for j in range(rows.shape[1]):
            if j != volume:
                relative[i, j] /= max(average, _CONSTANT)
    return relative, average
