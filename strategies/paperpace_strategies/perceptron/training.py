"""What every trainer has in common: the loss, the stopping rules and the history."""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from enum import StrEnum
from math import isfinite, sqrt
from typing import NamedTuple

import numpy as np
from pydantic import BaseModel, ConfigDict, Field

from paperpace_strategies.compiled import kernel
from paperpace_strategies.features.samples import Floats
from paperpace_strategies.perceptron.algebra import dot
from paperpace_strategies.perceptron.network import Network, derivatives, forward


class Stop(StrEnum):
    """Why training ended."""

    GOAL = "the loss is under its goal"
    GRADIENT = "the gradient vanished"
    MU = "μ left its range"
    DIVERGED = "the loss overflowed"
    EPOCHS = "the epochs ran out"


class History(NamedTuple):
    """Each array has a value for the start, and then one for the end of each epoch."""

    loss: Floats
    gradient_norm: Floats
    mu: Floats | None
    stopped: Stop

    @property
    def epochs(self) -> int:
        return len(self.loss) - 1


class Problem(NamedTuple):
    network: Network
    x: Floats
    targets: Floats
    decay: float


class Point:
    """A problem at one value of the parameters θ, with e = output - target and J its Jacobian."""

    def __init__(self, problem: Problem, parameters: Floats) -> None:
        self.problem, self.parameters = problem, parameters
        self._outputs, self._units = forward(problem.network, parameters, problem.x)
        self._errors = self._outputs - problem.targets
        self.loss = _loss(self._errors, problem.decay, parameters)

    def slopes(self) -> Floats:
        """Jᵀ."""
        network, x, *_ = self.problem
        return derivatives(network, self.parameters, x, self._outputs, self._units)

    def gradient(self, slopes: Floats) -> Floats:
        """Jᵀe + decay·θ, which is N/2 times the gradient of the loss."""
        return _gradient(slopes, self._errors, self.problem.decay, self.parameters)

    def less(self, step: Floats) -> "Point":
        return Point(self.problem, self.parameters - step)


class Epoch(NamedTuple):
    point: Point
    gradient: Floats
    mu: float | None = None


class Trainer(BaseModel, ABC):
    """Minimises (‖e‖² + decay·‖θ‖²) / N, which without decay is the mean squared error."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)

    epochs: int = Field(default=1000, ge=0)
    goal: float = Field(default=0.001, ge=0)
    min_gradient: float = Field(default=1e-6, ge=0)
    decay: float = Field(default=0.0, ge=0)

    def train(
        self, network: Network, parameters: Floats, x: Floats, targets: Floats
    ) -> tuple[Floats, History]:
        """Give the parameters after the last epoch, and how training went."""
        problem = Problem(network, np.asfortranarray(x), targets, self.decay)
        losses: list[float] = []
        norms, mus = [], []
        with np.errstate(over="ignore", invalid="ignore"):
            for point, gradient, mu in self._epochs(Point(problem, parameters)):
                if losses and not isfinite(point.loss):
                    stopped = Stop.DIVERGED
                    break
                parameters = point.parameters
                losses.append(point.loss)
                norms.append(sqrt(dot(gradient, gradient)) / len(x))
                mus.append(mu)
                if reason := self._reason_to_stop(losses, norms[-1]):
                    stopped = reason
                    break
            else:
                stopped = Stop.MU
        damping = None if mus[0] is None else np.array(mus)
        return parameters, History(np.array(losses), np.array(norms), damping, stopped)

    def _reason_to_stop(self, losses: list[float], gradient_norm: float) -> Stop | None:
        if losses[-1] < self.goal:
            return Stop.GOAL
        if gradient_norm < self.min_gradient:
            return Stop.GRADIENT
        return Stop.EPOCHS if len(losses) > self.epochs else None

    @abstractmethod
    def _epochs(self, point: Point) -> Iterator[Epoch]:
        """Yield the start and then the end of each epoch, for as long as μ is in its range."""


@kernel
def _loss(errors: Floats, decay: float, parameters: Floats) -> float:
    return (dot(errors, errors) + decay * dot(parameters, parameters)) / len(errors)


@kernel
def _gradient(slopes: Floats, errors: Floats, decay: float, parameters: Floats) -> Floats:
    gradient = np.empty(len(parameters))
    for j in range(len(parameters)):
        gradient[j] = dot(slopes[j], errors) + decay * parameters[j]
    return gradient
