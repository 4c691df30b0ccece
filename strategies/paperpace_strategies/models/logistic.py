"""Logistic regression, trained by stochastic gradient descent."""

import math
from collections.abc import Iterator

import numpy as np
from pydantic import Field

from paperpace_strategies.compiled import kernel
from paperpace_strategies.features.samples import Floats, Samples
from paperpace_strategies.models.base import Indices, Learned, Model
from paperpace_strategies.plan.table import Factor, SettingsTable

_GRADIENT_CLIP = 5.0
_LANES = 32  # Each step of a fit waits for the one before, so many fits go faster than one.
_SAMPLES_IN_LANES = 1 << 18


class StepSettings(SettingsTable):
    learning_rate: Factor = 0.02
    l2: float = Field(default=0.0005, ge=0)


class LogisticSettings(StepSettings):
    epochs: int = Field(default=6, ge=1, le=10_000)


class Logistic(Model[LogisticSettings]):
    """p = sigmoid(b + w·x).

    A step at rate η, with e = p - y, is w -= η·clip(e·x + l2·w, ±5) and b -= η·e.
    """

    Settings = LogisticSettings

    def forget(self) -> None:
        self.parameters = np.zeros(len(self.features) + 1)  # The weights, then the bias.

    def forecast(self, features: Floats) -> Floats:
        return _forecast(self.parameters, features)

    def test_then_train(self, samples: Samples) -> Learned:
        return self._steps(samples, self.settings.learning_rate)

    def step_through(self, samples: Samples, rate_scale: float) -> None:
        self._steps(samples, self.settings.learning_rate * rate_scale)

    def fit(self, samples: Samples) -> None:
        count = len(samples)
        next(self.fit_each(samples, range(count, count + 1), count))

    def fit_each(self, samples: Samples, ends: range, window: int) -> Iterator[None]:
        settings, lanes = self.settings, max(min(_LANES, _SAMPLES_IN_LANES // window), 1)
        features, labels = samples.features, samples.labels
        for first in range(0, len(ends), lanes):
            stops = np.array(ends[first : first + lanes])
            starts = np.maximum(stops - window, 0)
            laid = _in_lanes(features, labels, starts, stops, settings.learning_rate)
            for fit in _fits(*laid, settings.l2, settings.epochs).T.copy():
                self.parameters = fit
                yield

    def _steps(self, samples: Samples, rate: float) -> Learned:
        forecasts, path = _steps(
            self.parameters, samples.features, samples.labels, rate, self.settings.l2
        )
        return Learned(forecasts, np.arange(len(samples)), path)


@kernel
def _sigmoid(score: float) -> float:
    return 1.0 / (1.0 + math.exp(-score))  # Compiled, exp overflows to inf and so p to 0.


@kernel
def _stepped(weight: float, x: float, error: float, rate: float, l2: float) -> float:
    return weight - rate * min(max(error * x + l2 * weight, -_GRADIENT_CLIP), _GRADIENT_CLIP)


@kernel
def _probability(parameters: Floats, features: Floats, row: int) -> float:
    width = features.shape[1]
    score = float(parameters[width])
    for j in range(width):
        score += parameters[j] * features[row, j]
    return _sigmoid(score)


@kernel
def _forecast(parameters: Floats, features: Floats) -> Floats:
    forecasts = np.empty(len(features))
    for i in range(len(features)):
        forecasts[i] = _probability(parameters, features, i)
    return forecasts


@kernel
def _steps(
    parameters: Floats, features: Floats, labels: Floats, rate: float, l2: float
) -> tuple[Floats, Floats]:
    """Give the forecast before each step, and the parameters after it."""
    forecasts, path = np.empty(len(labels)), np.empty((len(labels), len(parameters)))
    width = features.shape[1]
    for i in range(len(labels)):
        forecasts[i] = _probability(parameters, features, i)
        error = forecasts[i] - labels[i]
        for j in range(width):
            path[i, j] = parameters[j] = _stepped(parameters[j], features[i, j], error, rate, l2)
        path[i, width] = parameters[width] = parameters[width] - rate * error
    return forecasts, path


@kernel
def _in_lanes(
    features: Floats, labels: Floats, starts: Indices, stops: Indices, rate: float
) -> tuple[Floats, Floats, Floats]:
    """Lay spans of samples side by side. Shorter ones are padded with steps at a rate of zero."""
    lanes, width, longest = len(starts), features.shape[1], 0
    for lane in range(lanes):
        longest = max(longest, stops[lane] - starts[lane])
    x = np.zeros((longest, width, lanes))
    y, rates = np.zeros((longest, lanes)), np.zeros((longest, lanes))
    for lane in range(lanes):
        for i in range(stops[lane] - starts[lane]):
            y[i, lane], rates[i, lane] = labels[starts[lane] + i], rate
            for j in range(width):
                x[i, j, lane] = features[starts[lane] + i, j]
    return x, y, rates


@kernel
def _fits(x: Floats, y: Floats, rates: Floats, l2: float, passes: int) -> Floats:
    """Fit each lane from zero. The loops over lanes become vector instructions."""
    steps, width, lanes = x.shape
    fits, errors = np.zeros((width + 1, lanes)), np.empty(lanes)
    for _ in range(passes):
        for i in range(steps):
            for lane in range(lanes):
                errors[lane] = fits[width, lane]
            for j in range(width):
                for lane in range(lanes):
                    errors[lane] += fits[j, lane] * x[i, j, lane]
            for lane in range(lanes):
                errors[lane] = _sigmoid(errors[lane]) - y[i, lane]
                fits[width, lane] -= rates[i, lane] * errors[lane]
            for j in range(width):
                for lane in range(lanes):
                    fits[j, lane] = _stepped(
                        fits[j, lane], x[i, j, lane], errors[lane], rates[i, lane], l2
                    )
    return fits
