"""Filters at seven memories, and a mixture that follows the best of them."""

import math

import numpy as np

from paperpace_strategies.compiled import kernel
from paperpace_strategies.evaluation.summary import Memory, Pace
from paperpace_strategies.features.samples import Floats, Samples
from paperpace_strategies.features.smoothing import averaged, squashed
from paperpace_strategies.models.base import Learned, Model
from paperpace_strategies.models.filters import MEMORIES, first_beliefs, predict, step
from paperpace_strategies.models.lanes import LANES, aligned, load, store, total
from paperpace_strategies.plan.table import SettingsTable

_FILTERS = len(MEMORIES)
_COIN = 0.25
"""The coin's first weight. The mixture loses at most ln 4 to it in all, and `_SHARED` a bar."""
_FIRST_WEIGHTS = np.array([[(1 - _COIN) / _FILTERS] * _FILTERS + [_COIN]])
_SHARED = 1e-5
"""The part of all weight that is shared out after each step, so that no filter is out for good."""
_SMALL_MOVE = 0.2
"""Of the usual move. The sign of a smaller one is mostly chance, so its target is nearer to 0."""


class Auto(Model[SettingsTable]):
    """The forecast is a weighted mean of the filters and a coin. After each bar, the weight of each
    is multiplied by the probability that it gave to the outcome.

    A flat bar teaches it nothing: it forecasts the direction, given a move. Its `parameters` are
    the filters' own, averaged by their weights.
    """

    default_features = ("wide",)
    default_rule = "cost_aware"
    saved = (
        *("parameters", "_means", "_covariance", "_weights"),
        *("_steps", "_usual_move", "_gains", "_scored"),
    )

    def forget(self) -> None:
        self.parameters = np.zeros(len(self.features) + 1)
        self._means, self._covariance = first_beliefs(len(self.parameters))
        self._weights, self._steps, self._usual_move = _FIRST_WEIGHTS.copy(), 0, 0.0
        self.begin()

    def begin(self) -> None:
        self._gains, self._scored = np.zeros(_FILTERS), 0

    def pace(self) -> Pace | None:
        if not self._scored:
            return None
        weights = self._weights[0, :_FILTERS]
        found = zip(MEMORIES, self._gains / self._scored, weights / weights.sum(), strict=True)
        memories = tuple(Memory(bars=m, advantage=a, weight=w) for m, a, w in found)
        return Pace(best_bars=MEMORIES[self._gains.argmax()], memories=memories)

    def forecast(self, features: Floats) -> Floats:
        all_flat = Samples(features, np.zeros(len(features)))
        return self._learn(all_flat, 1.0, self._gains).forecasts

    def test_then_train(self, samples: Samples) -> Learned:
        learned = self._learn(samples, 1.0, self._gains)
        self._scored += len(learned.updated)
        return learned

    def step_through(self, samples: Samples, rate_scale: float) -> None:
        self._learn(samples, rate_scale, gains=np.zeros(_FILTERS))

    def fit(self, samples: Samples) -> None:
        self.forget()
        self.step_through(samples, 1.0)

    def _learn(self, samples: Samples, evidence: float, gains: Floats) -> Learned:
        """Each sample counts as `evidence` samples. `gains` totals the filters' advantages."""
        targets, self._usual_move = _targets(samples.moves, self._usual_move, self._steps)
        updated = np.flatnonzero(targets)
        path = np.empty((len(updated), len(self.parameters)))
        self._means, self._covariance = aligned(self._means), aligned(self._covariance)
        spread = aligned(np.empty_like(self._means))  # Room for `predict` to work in.
        state = self._means, self._covariance, spread, self._weights, gains
        forecasts = _mix(*state, self._steps, samples.features, targets, evidence, path)
        self._steps += len(updated)
        if len(path):
            self.parameters = path[-1].copy()
        return Learned(forecasts, updated, path)


@kernel
def _targets(moves: Floats, usual: float, steps: int) -> tuple[Floats, float]:
    """What the filters learn from each move, and the usual size of a move after the last."""
    targets = np.zeros(len(moves))
    for i in range(len(moves)):
        if moves[i]:
            steps += 1
            usual = averaged(usual, abs(moves[i]), 20, steps)
            targets[i] = squashed(moves[i], _SMALL_MOVE * usual)
    return targets, usual


@kernel
def _mix(
    means: Floats,
    covariance: Floats,
    spread: Floats,
    weights: Floats,
    gains: Floats,
    steps: int,
    features: Floats,
    targets: Floats,
    evidence: float,
    path: Floats,
) -> Floats:
    """Give the forecast before each sample, and fill in the parameters after each step."""
    forecasts, taken = np.empty(len(targets)), 0
    u, odds = np.ones(len(means)), np.empty((1, LANES))
    for i in range(len(targets)):
        for j in range(len(u) - 1):
            u[j] = features[i, j]
        lean, variance = predict(means, covariance, u, spread)
        forecasts[i] = (1 + total(load(weights, 0) * lean)) / 2
        if not targets[i]:
            continue

        store(odds, 0, 1.0 + lean * np.sign(targets[i]))  # Each filter's probability over a coin's.
        for lane in range(_FILTERS):
            gains[lane] += math.log(odds[0, lane])
        weight = load(weights, 0) * load(odds, 0)
        weight = (1 - _SHARED) / total(weight) * weight + _SHARED * load(_FIRST_WEIGHTS, 0)
        store(weights, 0, weight)

        gain = evidence / (1.0 + evidence * variance)
        step(means, covariance, spread, gain, targets[i] - lean, steps + taken)
        for j in range(len(u)):
            path[taken, j] = total(weight * load(means, j))
        taken += 1
    return forecasts
