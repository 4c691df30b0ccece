"""The first-order trainers."""

from collections.abc import Iterator

import numpy as np
from pydantic import Field

from paperpace_strategies.compiled import kernel
from paperpace_strategies.features.samples import Floats
from paperpace_strategies.perceptron.network import Network, derivatives, forward
from paperpace_strategies.perceptron.training import Epoch, Point, Trainer

NO_PATH = np.empty((0, 0))


class GradientDescent(Trainer):
    """Δ = momentum·Δ + (1 - momentum)·rate·gradient, then θ -= Δ, on all samples at once."""

    rate: float = Field(default=0.1, gt=0)
    momentum: float = Field(default=0.0, ge=0, lt=1)

    def _epochs(self, point: Point) -> Iterator[Epoch]:
        velocity = np.zeros_like(point.parameters)
        while True:
            gradient = point.gradient(point.slopes())
            yield Epoch(point, gradient)
            _accelerate(velocity, 2 / len(point.problem.x) * gradient, self.rate, self.momentum)
            point = point.less(velocity)


class SGD(GradientDescent):
    """The same on one sample at a time. An epoch takes each sample once, in a random order."""

    rate: float = Field(default=0.02, gt=0)
    seed: int = Field(default=0, ge=0)

    def _epochs(self, point: Point) -> Iterator[Epoch]:
        network, x, targets, decay = problem = point.problem
        random = np.random.default_rng(self.seed)
        velocity = np.zeros_like(point.parameters)
        pace = (self.rate, self.momentum, decay / len(x))
        while True:
            yield Epoch(point, point.gradient(point.slopes()))
            parameters, order = point.parameters.copy(), random.permutation(len(x))
            descend(network, parameters, velocity, x[order], targets[order], pace, NO_PATH)
            point = Point(problem, parameters)


@kernel
def descend(
    network: Network,
    parameters: Floats,
    velocity: Floats,
    x: Floats,
    targets: Floats,
    pace: tuple[float, float, float],
    path: Floats,
) -> Floats:
    """Step on each row in turn, and give its output from before the step.

    `pace` is the rate, the momentum and one sample's share of the weight decay. Unless `path`
    is empty, its rows receive the parameters after each step.
    """
    rate, momentum, decay = pace
    before, gradient = np.empty(len(x)), np.empty(len(parameters))
    for i in range(len(x)):
        row = x[i : i + 1]
        outputs, units = forward(network, parameters, row)
        slopes = derivatives(network, parameters, row, outputs, units)
        for j in range(len(parameters)):
            gradient[j] = 2 * ((outputs[0] - targets[i]) * slopes[j, 0] + decay * parameters[j])
        _accelerate(velocity, gradient, rate, momentum)
        for j in range(len(parameters)):
            parameters[j] -= velocity[j]
            if len(path):
                path[i, j] = parameters[j]
        before[i] = outputs[0]
    return before


@kernel
def _accelerate(velocity: Floats, gradient: Floats, rate: float, momentum: float) -> None:
    for j in range(len(velocity)):
        velocity[j] = momentum * velocity[j] + (1 - momentum) * rate * gradient[j]
