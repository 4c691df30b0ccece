"""Logistic regression, trained by stochastic gradient descent."""

import math

import numpy as np
from pydantic import Field

from paperpace_strategies.compiled import kernel
from paperpace_strategies.features.samples import Floats, Samples
from paperpace_strategies.models.base import Indices, Learned, Model
from paperpace_strategies.plan.table import Factor, SettingsTable

_GRADIENT_CLIP = 5.0
_LANES = 32  # Each step of a fit waits for the one before, so many fits go faster than one.
_SAMPLES_IN_LANES = 1 << 18
_NO_UPDATES, _NO_PATH = np.empty(0, np.int64), np.empty((0, 0))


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
        return _forecast(self.parameters, features, _NO_UPDATES, _NO_PATH)

    def test_then_train(self, samples: Samples) -> Learned:
        return self._steps(samples, self.settings.learning_rate)

    def step_through(self, samples: Samples, rate_scale: float) -> None:
        self._steps(samples, self.settings.learning_rate * rate_scale)

    def fit(self, samples: Samples) -> None:
        self.parameters = self._fits(samples, np.array([len(samples)]), len(samples))[0]

    def test_then_refit(self, samples: Samples, start: int, ends: range, window: int) -> Learned:
        stops = np.arange(ends.start, ends.stop, ends.step)
        path, updated = self._fits(samples, stops, window), stops - start - 1
        forecasts = _forecast(self.parameters, samples.features[start:], updated, path)
        self.parameters = path[-1].copy() if len(path) else self.parameters
        return Learned(forecasts, updated, path)

    def _fits(self, samples: Samples, stops: Indices, window: int) -> Floats:
        """A row for each stop: the fit on the `window` samples before it."""
        settings, lanes = self.settings, max(min(_LANES, _SAMPLES_IN_LANES // window), 1)
        fits, labels = np.empty((len(stops), len(self.parameters))), samples.labels
        for first in range(0, len(stops), lanes):
            these = stops[first : first + lanes]
            starts = np.maximum(these - window, 0)
            laid = _in_lanes(samples.features, labels, starts, these, settings.learning_rate)
            fits[first : first + lanes] = _fits(*laid, settings.l2, settings.epochs).T
        return fits

    def _steps(self, samples: Samples, rate: float) -> Learned:
        forecasts, path = _steps(
            self.parameters, samples.features, samples.labels, rate, self.settings.l2
        )
        return Learned(forecasts, np.arange(len(samples)), path)


@kernel
def _stepped(weight: float, x: float, error: float, rate: float, l2: float) -> float:
    return weight - rate * min(max(error * x + l2 * weight, -_GRADIENT_CLIP), _GRADIENT_CLIP)


@kernel
def _probability(parameters: Floats, features: Floats, row: int) -> float:
    width = features.shape[1]
    score = float(parameters[width])
    for j in range(width):
        score += parameters[j] * features[row, j]
    return 1.0 / (1.0 + math.exp(-score))  # Compiled, exp overflows to inf and so p to 0.


@kernel
def _forecast(parameters: Floats, features: Floats, updated: Indices, path: Floats) -> Floats:
    """After each of the rows `updated`, the next parameters of the path take over."""
    forecasts, start = np.empty(len(features)), 0
    for update in range(len(updated) + 1):
        stop = updated[update] + 1 if update < len(updated) else len(features)
        current = path[update - 1] if update else parameters
        for i in range(start, stop):
            forecasts[i] = _probability(current, features, i)
        start = stop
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
    x = np.empty((longest, width, lanes))
    y, rates = np.empty((longest, lanes)), np.empty((longest, lanes))
    for i in range(longest):
        for lane in range(lanes):
            row = min(starts[lane] + i, stops[lane] - 1)
            y[i, lane], rates[i, lane] = labels[row], rate * (starts[lane] + i == row)
            for j in range(width):
                x[i, j, lane] = features[row, j]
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
                errors[lane] = math.exp(-errors[lane])  # Apart, as it alone has no vector form.
            for lane in range(lanes):
                errors[lane] = 1.0 / (1.0 + errors[lane]) - y[i, lane]
                fits[width, lane] -= rates[i, lane] * errors[lane]
            for j in range(width):
                for lane in range(lanes):
                    fits[j, lane] = _stepped(
                        fits[j, lane], x[i, j, lane], errors[lane], rates[i, lane], l2
                    )
    return fits
