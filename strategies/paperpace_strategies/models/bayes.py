"""Bayesian logistic regression, with an extended-Kalman update."""

import math

import numpy as np
from pydantic import Field

from paperpace_strategies.compiled import kernel
from paperpace_strategies.features.samples import Floats, Samples
from paperpace_strategies.models.base import Learned, Model
from paperpace_strategies.plan.table import SettingsTable


class BayesSettings(SettingsTable):
    prior_variance: float = Field(default=0.002, gt=0, le=100)
    process_noise: float = Field(default=3e-8, ge=0, le=1)
    outlier_damping: float = Field(default=1.0, ge=0, le=1_000)


class Bayes(Model[BayesSettings]):
    """The parameters are believed to be N(w, Σ), so steps shrink as evidence shrinks Σ.

    With u = (x, 1), s = w·u and v = uᵀΣu, the forecast is sigmoid(s / √(1 + πv/8)). A step, with
    p = sigmoid(s), h = p(1 - p) and k = Σu / (1 + hv), is w += k·(y - p) and Σ -= h·k·(Σu)ᵀ.
    Then `process_noise` is added to Σ's diagonal, which keeps the steps from shrinking to nothing.

    Noise grows with the size of a move, so x is first divided by √((1 + c·mean(x²)) / (1 + c)),
    where c is `outlier_damping`. Otherwise a few violent bars outweigh hundreds of usual ones.
    """

    Settings = BayesSettings
    saved = ("parameters", "_covariance")
    shape = ("prior_variance", "outlier_damping")

    def forget(self) -> None:
        size = len(self.features) + 1  # The parameters are the weights, then the bias.
        self.parameters = np.zeros(size)
        self._covariance = self.settings.prior_variance * np.eye(size)

    def forecast(self, features: Floats) -> Floats:
        return _forecast(self.parameters, self._covariance, features, self.settings.outlier_damping)

    def test_then_train(self, samples: Samples) -> Learned:
        return self._steps(samples, weight=1.0)

    def step_through(self, samples: Samples, rate_scale: float) -> None:
        self._steps(samples, weight=rate_scale)

    def fit(self, samples: Samples) -> None:
        self.forget()
        self._steps(samples, weight=1.0)

    def _steps(self, samples: Samples, weight: float) -> Learned:
        """Each sample counts as `weight` samples' worth of evidence."""
        pace = (self.settings.outlier_damping, self.settings.process_noise, weight)
        forecasts, path = _steps(
            self.parameters, self._covariance, samples.features, samples.labels, pace
        )
        return Learned(forecasts, np.arange(len(samples)), path)


@kernel
def _belief(
    mean: Floats, covariance: Floats, x: Floats, damping: float, u: Floats, spread: Floats
) -> tuple[float, float]:
    """Give s and v, and fill in u and Σu."""
    width, squares = len(x), 0.0
    for j in range(width):
        squares += x[j] * x[j]
    shrink = math.sqrt((1 + damping) / (1 + damping * squares / width))
    for j in range(width):
        u[j] = x[j] * shrink
    u[width] = 1.0
    score = variance = 0.0
    for j in range(len(mean)):
        total = 0.0
        for k in range(len(mean)):
            total += covariance[j, k] * u[k]
        spread[j] = total
        score += mean[j] * u[j]
        variance += total * u[j]
    return score, variance


@kernel
def _probability(score: float, variance: float) -> float:
    """The mean of the sigmoid over a normal score, by MacKay's approximation."""
    return 1.0 / (1.0 + math.exp(-score / math.sqrt(1 + math.pi / 8 * variance)))


@kernel
def _forecast(mean: Floats, covariance: Floats, features: Floats, damping: float) -> Floats:
    forecasts, u, spread = np.empty(len(features)), np.empty(len(mean)), np.empty(len(mean))
    for i in range(len(features)):
        forecasts[i] = _probability(*_belief(mean, covariance, features[i], damping, u, spread))
    return forecasts


@kernel
def _steps(
    mean: Floats,
    covariance: Floats,
    features: Floats,
    labels: Floats,
    pace: tuple[float, float, float],
) -> tuple[Floats, Floats]:
    """Give the forecast before each step, and the mean after it."""
    damping, noise, weight = pace
    forecasts, path = np.empty(len(labels)), np.empty((len(labels), len(mean)))
    u, spread = np.empty(len(mean)), np.empty(len(mean))
    for i in range(len(labels)):
        score, variance = _belief(mean, covariance, features[i], damping, u, spread)
        forecasts[i], p = _probability(score, variance), _probability(score, 0.0)
        gain = weight / (1 + weight * p * (1 - p) * variance)
        for j in range(len(mean)):
            path[i, j] = mean[j] = mean[j] + gain * (labels[i] - p) * spread[j]
            for k in range(len(mean)):  # The brackets keep Σ symmetric to the bit.
                covariance[j, k] -= gain * p * (1 - p) * (spread[j] * spread[k])
            covariance[j, j] += noise
    return forecasts, path
