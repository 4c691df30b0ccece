"""Bayesian filters at seven memories, and a mixture that follows the best of them."""

import math

import numpy as np

from paperpace_strategies.compiled import kernel
from paperpace_strategies.evaluation.summary import Memory, Pace
from paperpace_strategies.features.samples import Floats, Samples
from paperpace_strategies.models.base import Learned, Model
from paperpace_strategies.plan.table import SettingsTable

MEMORIES = (32, 128, 512, 2_048, 8_192, 32_768, 131_072)
_LANES = len(MEMORIES)
_PRIOR_VARIANCE = 0.0005
_SHARED = 1e-5


class Auto(Model[SettingsTable]):
    """Each filter is a `Bayes` with process noise 4 / memory². A flat bar teaches it nothing.

    Its `parameters` are the filters' own, averaged by their weights.
    """

    default_features = ("wide",)
    default_rule = "cost_aware"
    saved = ("parameters", "_means", "_covariances", "_weights", "_gains", "_moved")

    def forget(self) -> None:
        size = len(self.features) + 1
        self.parameters, self._means = np.zeros(size), np.zeros((size, _LANES))
        self._covariances = np.repeat(_PRIOR_VARIANCE * np.eye(size)[..., None], _LANES, axis=2)
        self._weights = np.full(_LANES, 1 / _LANES)
        self.begin()

    def begin(self) -> None:
        self._gains, self._moved = np.zeros(_LANES), 0

    def pace(self) -> Pace | None:
        if not self._moved:
            return None
        found = zip(MEMORIES, self._gains / self._moved, self._weights, strict=True)
        memories = tuple(Memory(bars=m, advantage=a, weight=w) for m, a, w in found)
        return Pace(best_bars=MEMORIES[self._gains.argmax()], memories=memories)

    def forecast(self, features: Floats) -> Floats:
        return self._steps(Samples(features, np.zeros(len(features))), 1.0, self._gains).forecasts

    def test_then_train(self, samples: Samples) -> Learned:
        learned = self._steps(samples, 1.0, self._gains)
        self._moved += len(learned.updated)
        return learned

    def step_through(self, samples: Samples, rate_scale: float) -> None:
        self._steps(samples, rate_scale, np.zeros(_LANES))

    def fit(self, samples: Samples) -> None:
        self.forget()
        self.step_through(samples, 1.0)

    def _steps(self, samples: Samples, weight: float, gains: Floats) -> Learned:
        updated = np.flatnonzero(samples.moves)
        path = np.empty((len(updated), len(self.parameters)))
        state = self._means, self._covariances, self._weights, gains
        forecasts = _steps(*state, samples.features, samples.moves, samples.labels, weight, path)
        if len(path):
            self.parameters = path[-1].copy()
        return Learned(forecasts, updated, path)


@kernel
def _steps(  # noqa: C901
    means: Floats,
    covariances: Floats,
    weights: Floats,
    gains: Floats,
    features: Floats,
    moves: Floats,
    labels: Floats,
    weight: float,
    path: Floats,
) -> Floats:
    size, updates = len(means), 0
    forecasts, u, spread = np.empty(len(moves)), np.ones(size), np.empty((size, _LANES))
    scores, variances, chances = np.empty(_LANES), np.empty(_LANES), np.empty(_LANES)
    for i in range(len(moves)):
        u[:-1], spread[:], scores[:], variances[:] = features[i], 0.0, 0.0, 0.0
        for j in range(size):
            for k in range(size):
                for m in range(_LANES):
                    spread[j, m] += covariances[j, k, m] * u[k]
            for m in range(_LANES):
                scores[m] += means[j, m] * u[j]
                variances[m] += spread[j, m] * u[j]
        forecasts[i] = 0.0
        for m in range(_LANES):
            chances[m] = 1 / (1 + math.exp(-scores[m] / math.sqrt(1 + math.pi / 8 * variances[m])))
            forecasts[i] += weights[m] * chances[m]
        if not moves[i]:
            continue
        for m in range(_LANES):
            given = max(chances[m] if labels[i] else 1 - chances[m], 1e-6)
            gains[m] += math.log(2 * given)
            weights[m] *= given
            p = 1 / (1 + math.exp(-scores[m]))
            gain = weight / (1 + weight * p * (1 - p) * variances[m])
            scores[m], variances[m] = gain * (labels[i] - p), gain * p * (1 - p)
        total = weights.sum()
        for m in range(_LANES):
            weights[m] = (1 - _SHARED) * weights[m] / total + _SHARED / _LANES
        for j in range(size):
            for k in range(size):
                for m in range(_LANES):
                    covariances[j, k, m] -= variances[m] * (spread[j, m] * spread[k, m])
            path[updates, j] = 0.0
            for m in range(_LANES):
                means[j, m] += scores[m] * spread[j, m]
                covariances[j, j, m] += 4 / MEMORIES[m] ** 2
                path[updates, j] += weights[m] * means[j, m]
        updates += 1
    return forecasts
