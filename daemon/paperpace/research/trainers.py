"""The published comparison of the perceptron's trainers, repeated over many draws of the noise."""

from collections.abc import Sequence
from math import inf
from statistics import median_low
from time import thread_time
from typing import NamedTuple

import numpy as np
from pydantic import BaseModel

from paperpace_strategies.features.samples import Floats
from paperpace_strategies.perceptron import (
    SGD,
    GradientDescent,
    History,
    LevenbergMarquardt,
    Perceptron,
    Stop,
    Trainer,
)

T = np.linspace(-2, 2, 81)
CURVE = 1 + np.sin(np.pi * T / 4)
NOISE = 0.1


class Entrant(NamedTuple):
    trainer: Trainer
    published_epochs: str


ENTRANTS = {
    "gradient descent": Entrant(GradientDescent(rate=0.5, epochs=5000), "about 500"),
    "momentum": Entrant(GradientDescent(rate=0.5, momentum=0.9, epochs=5000), "150 to 200"),
    "SGD": Entrant(SGD(rate=0.05, epochs=1000), "50 to 75"),
    "Levenberg-Marquardt": Entrant(LevenbergMarquardt(epochs=100), "6"),
}
LEFT_RUNNING = "LM, left running"


class Attempt(NamedTuple):
    """One trainer on one draw."""

    history: History
    seconds: float
    fitted: Floats

    @property
    def reached(self) -> bool:
        return self.history.stopped is Stop.GOAL

    @property
    def test_loss(self) -> float:
        """The mean squared error to expect on a fresh draw."""
        return float(np.mean((self.fitted - CURVE) ** 2)) + NOISE**2


class Draw(NamedTuple):
    targets: Floats
    floor: float
    runs: dict[str, Attempt]


class Standing(BaseModel):
    """A trainer's medians. Epochs and seconds are None if most draws missed the floor."""

    epochs: int | None
    seconds: float | None
    reached: int | None
    training_loss: float
    test_loss: float
    published_epochs: str | None


class Comparison(BaseModel):
    draws: int
    trainers: dict[str, Standing]


def draw(seed: int) -> Draw:
    """Train from one set of weights down to the floor, which is the mean squared noise."""
    noise = np.random.default_rng([seed, 1]).normal(0, NOISE, len(T))  # Apart from the weights'.
    targets, floor = CURVE + noise, float(np.mean(noise**2))
    trainers = {
        name: entrant.trainer.model_copy(update={"goal": floor})
        for name, entrant in ENTRANTS.items()
    }
    trainers[LEFT_RUNNING] = LevenbergMarquardt(epochs=200, goal=0)
    return Draw(targets, floor, {name: _attempt(t, targets, seed) for name, t in trainers.items()})


def compare(draws: Sequence[Draw]) -> Comparison:
    standings = {name: _standing(name, [d.runs[name] for d in draws]) for name in draws[0].runs}
    return Comparison(draws=len(draws), trainers=standings)


def typical(draws: Sequence[Draw]) -> Draw:
    """The one of median difficulty, by all trainers' epochs together."""
    ranked = sorted(draws, key=lambda d: sum(run.history.epochs for run in d.runs.values()))
    return ranked[len(ranked) // 2]


def _attempt(trainer: Trainer, targets: Floats, seed: int) -> Attempt:
    perceptron = Perceptron(seed=seed)
    perceptron.fit(T, targets, trainer.model_copy(update={"epochs": 1}))  # Compiles, untimed.
    began = thread_time()
    history = perceptron.fit(T, targets, trainer)
    return Attempt(history, thread_time() - began, perceptron.predict(T))


def _standing(name: str, runs: list[Attempt]) -> Standing:
    entrant = ENTRANTS.get(name)
    epochs = median_low(run.history.epochs if run.reached or not entrant else inf for run in runs)
    seconds = median_low(run.seconds if run.reached or not entrant else inf for run in runs)
    return Standing(
        epochs=int(epochs) if epochs < inf else None,
        seconds=seconds if seconds < inf else None,
        reached=sum(run.reached for run in runs) if entrant else None,
        training_loss=median_low(run.history.loss[-1] for run in runs),
        test_loss=median_low(run.test_loss for run in runs),
        published_epochs=entrant.published_epochs if entrant else None,
    )
