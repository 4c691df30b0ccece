"""The Levenberg-Marquardt trainer."""

from collections.abc import Iterator

from pydantic import Field

from paperpace_strategies.features.samples import Floats
from paperpace_strategies.perceptron.algebra import factorise, gram, solve
from paperpace_strategies.perceptron.training import Epoch, Point, Trainer

_LEAST_MU, _MOST_MU = 1e-20, 1e10


class LevenbergMarquardt(Trainer):
    """Solve (JᵀJ + μI)Δ = -Jᵀe.

    If the loss falls, keep the step, multiply μ by 0.1 and end the epoch. Otherwise multiply μ
    by 10 and solve again. A small μ gives Gauss-Newton steps, and a large one gradient descent.

    Each of up to `corrections` further steps solves for the new errors with the same J and
    factorisation. They cost little beside JᵀJ, and bend the step along a curved valley.
    """

    epochs: int = Field(default=10, ge=0)
    mu: float = Field(default=0.001, gt=_LEAST_MU, le=_MOST_MU)
    corrections: int = Field(default=0, ge=0)

    def _epochs(self, point: Point) -> Iterator[Epoch]:
        mu = self.mu
        while True:
            slopes = point.slopes()
            gradient = point.gradient(slopes)
            yield Epoch(point, gradient, mu)
            curvature = gram(slopes)
            while _LEAST_MU < mu <= _MOST_MU:
                factor = factorise(curvature, mu + self.decay)
                trial = self._corrected(point.less(solve(factor, gradient)), slopes, factor)
                if trial.loss < point.loss:  # False for the NaN of a failed factorisation.
                    break
                mu *= 10
            else:
                return
            point, mu = trial, mu * 0.1

    def _corrected(self, trial: Point, slopes: Floats, factor: Floats) -> Point:
        for _ in range(self.corrections):
            corrected = trial.less(solve(factor, trial.gradient(slopes)))
            if not corrected.loss < trial.loss:
                break
            trial = corrected
        return trial
