"""The perceptron as a classifier."""

from typing import Literal

import numpy as np
from pydantic import Field

from paperpace_strategies.features.samples import Floats, Samples
from paperpace_strategies.models.base import Learned, Model, Needs
from paperpace_strategies.models.logistic import StepSettings
from paperpace_strategies.perceptron.descent import descend
from paperpace_strategies.perceptron.levenberg_marquardt import LevenbergMarquardt
from paperpace_strategies.perceptron.network import Network, forward

_LARGEST_JACOBIAN = 50_000_000


class MlpSettings(StepSettings):
    hidden_units: int = Field(default=2, ge=1, le=50)
    activation: Literal["tanh", "relu", "sigmoid"] = "tanh"
    seed: int = Field(default=0, ge=0)
    weight_decay: float = Field(default=4.0, ge=0, le=1_000_000)
    lm_epochs: int = Field(default=5, ge=1, le=10_000)


class Mlp(Model[MlpSettings]):
    """A sigmoid output, trained on squared error. Fits are by Levenberg-Marquardt, steps by SGD.

    Labels are nearly all noise, so a fit is held back by `weight_decay` and few `lm_epochs`.
    """

    Settings = MlpSettings
    shape = ("hidden_units", "activation", "seed")

    def forget(self) -> None:
        settings, width = self.settings, len(self.features)
        self._network = Network.of(width, settings.hidden_units, settings.activation, "sigmoid")
        self._first = self._network.first_parameters(settings.seed)
        self.parameters = self._first.copy()

    def check(self, needs: Needs) -> None:
        most = _LARGEST_JACOBIAN // (len(self.features) + 2)
        if self.settings.hidden_units * needs.fit_samples > most:
            raise ValueError(f"is too large: keep hidden_units times window to {most:,}")

    def forecast(self, features: Floats) -> Floats:
        return forward(self._network, self.parameters, features)[0]

    def test_then_train(self, samples: Samples) -> Learned:
        return self._steps(samples, self.settings.learning_rate)

    def step_through(self, samples: Samples, rate_scale: float) -> None:
        self._steps(samples, self.settings.learning_rate * rate_scale)

    def fit(self, samples: Samples) -> None:
        settings = self.settings
        trainer = LevenbergMarquardt(epochs=settings.lm_epochs, decay=settings.weight_decay)
        self.parameters, _ = trainer.train(
            self._network, self._first.copy(), samples.features, samples.labels
        )

    def _steps(self, samples: Samples, rate: float) -> Learned:
        theta, pace = self.parameters, (rate, 0.0, self.settings.l2)
        velocity, path = np.zeros_like(theta), np.empty((len(samples), len(theta)))
        forecasts = descend(
            self._network, theta, velocity, samples.features, samples.labels, pace, path
        )
        return Learned(forecasts, np.arange(len(samples)), path)
