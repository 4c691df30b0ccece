"""The perceptron as a regressor for any numbers."""

import numpy as np
from numpy.typing import ArrayLike

from paperpace_strategies.choices import one_of
from paperpace_strategies.features.samples import Floats
from paperpace_strategies.features.scalers import moments
from paperpace_strategies.perceptron.levenberg_marquardt import LevenbergMarquardt
from paperpace_strategies.perceptron.network import ACTIVATIONS, Activation, Network, forward
from paperpace_strategies.perceptron.training import History, Trainer


class Perceptron:
    """One hidden layer and one output, on z-scored inputs.

    >>> t = np.linspace(-2, 2, 81)
    >>> perceptron = Perceptron(hidden=20)
    >>> history = perceptron.fit(t, 1 + np.sin(np.pi * t / 4))
    >>> print(history.stopped)
    the loss is under its goal
    >>> perceptron.predict([0, 1]).round(1)
    array([1. , 1.7])
    """

    def __init__(
        self,
        hidden: int = 20,
        *,
        activation: Activation = "tanh",
        output: Activation = "linear",
        seed: int = 0,
    ) -> None:
        if hidden < 1:
            raise ValueError(f"hidden is {hidden}; use 1 or more units")
        for name in (activation, output):
            one_of("activation", ACTIVATIONS)(name)
        self._shape, self._seed = (hidden, activation, output), seed
        self._mean = self._deviation = np.empty(0)
        self.parameters: Floats = np.empty(0)

    def fit(self, x: ArrayLike, y: ArrayLike, trainer: Trainer | None = None) -> History:
        """Start from the seed's weights, and train by Levenberg-Marquardt or as told.

        x has a row for each value of y, or is a vector if there is only one input.
        """
        rows, targets = _rows("x", x), _rows("y", y)
        if targets.shape != (len(rows), 1) or not rows.size:
            raise ValueError(
                f"x has shape {np.shape(x)} and y {np.shape(y)}; "
                "give one or more rows of x, and one y for each"
            )
        network = Network.of(rows.shape[1], *self._shape)
        self._mean, self._deviation = moments(rows)
        self.parameters, history = (trainer or LevenbergMarquardt()).train(
            network, network.first_parameters(self._seed), self._scaled(rows), targets.ravel()
        )
        return history

    def predict(self, x: ArrayLike) -> Floats:
        rows, inputs = _rows("x", x), len(self._mean)
        if not inputs:
            raise ValueError("the perceptron has not been trained; call fit first")
        if rows.shape[1] != inputs:
            raise ValueError(f"x has {rows.shape[1]} columns, but was fitted with {inputs}")
        return forward(Network.of(inputs, *self._shape), self.parameters, self._scaled(rows))[0]

    def _scaled(self, rows: Floats) -> Floats:
        return np.asfortranarray((rows - self._mean) / self._deviation)


def _rows(name: str, values: ArrayLike) -> Floats:
    array = np.asarray(values, dtype=np.float64)
    if array.ndim not in (1, 2):
        raise ValueError(f"{name} has {array.ndim} dimensions; give a vector or a table")
    if not np.isfinite(array).all():
        raise ValueError(f"{name} has a value that is not finite")
    return array[:, None] if array.ndim == 1 else array
