"""The perceptron as a classifier."""

import numpy as np

from paperpace_strategies.features.basic import FEATURE_COUNT
from paperpace_strategies.features.samples import Floats, Samples
from paperpace_strategies.models.base import Learned, Model
from paperpace_strategies.perceptron.descent import descend
from paperpace_strategies.perceptron.levenberg_marquardt import LevenbergMarquardt
from paperpace_strategies.perceptron.network import Network, forward
from paperpace_strategies.plan.table import Tuning


class Mlp(Model):
    """A sigmoid output, trained on squared error. Fits are by Levenberg-Marquardt, steps by SGD.

    Labels are nearly all noise, so a fit is held back by `weight_decay` and few `lm_epochs`.
    """

    shape = ("hidden_units", "activation", "seed")
    settings = (*shape, "weight_decay", "lm_epochs", "learning_rate", "l2")

    def __init__(self, tuning: Tuning) -> None:
        super().__init__(tuning)
        self._network = Network.of(FEATURE_COUNT, tuning.hidden_units, tuning.activation, "sigmoid")
        self._first = self._network.first_parameters(tuning.seed)
        self.parameters = self._first.copy()

    def forecast(self, features: Floats) -> Floats:
        return forward(self._network, self.parameters, features)[0]

    def test_then_train(self, samples: Samples) -> Learned:
        return self._steps(samples, self.tuning.learning_rate)

    def step_through(self, samples: Samples, rate_scale: float) -> None:
        self._steps(samples, self.tuning.learning_rate * rate_scale)

    def fit(self, samples: Samples) -> None:
        tuning = self.tuning
        trainer = LevenbergMarquardt(epochs=tuning.lm_epochs, decay=tuning.weight_decay)
        self.parameters, _ = trainer.train(
            self._network, self._first.copy(), samples.features, samples.labels
        )

    def _steps(self, samples: Samples, rate: float) -> Learned:
        theta, pace = self.parameters, (rate, 0.0, self.tuning.l2)
        velocity, path = np.zeros_like(theta), np.empty((len(samples), len(theta)))
        forecasts = descend(
            self._network, theta, velocity, samples.features, samples.labels, pace, path
        )
        return Learned(forecasts, np.arange(len(samples)), path)
