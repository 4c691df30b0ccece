"""What a policy may ask of a model."""

import math
from abc import ABC, abstractmethod
from collections.abc import Iterator
from typing import ClassVar, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from paperpace_strategies.compiled import kernel
from paperpace_strategies.features.samples import Floats, Samples
from paperpace_strategies.plan.table import Tuning
from paperpace_strategies.state import Stateful

Indices: TypeAlias = NDArray[np.int64]


class Learned(NamedTuple):
    """The outcome of a span of samples."""

    forecasts: Floats
    """One for each sample, made before its label was seen."""
    updated: Indices
    """The samples after which the model updated, counted from the first that was forecast."""
    path: Floats
    """A row for each update: the parameters after it."""


class Model(Stateful, ABC):
    """A classifier whose forecast for a row never depends on the rows passed along with it."""

    saved: ClassVar[tuple[str, ...]] = ("parameters",)
    settings: ClassVar[tuple[str, ...]]
    """The settings that it reads. It reads them anew each time, for they change after warm-up."""
    shape: ClassVar[tuple[str, ...]] = ()
    """Those of them that say what model it is, so that a strategy's own hold in the warm-up too."""
    opaque = False
    """Whether it has state that `saved` cannot name."""
    rows_ahead = 256
    """How many rows a policy may have forecast at once when an update could come among them."""
    failure: str | None = None
    """Why it forecasts NaN, if it does and knows."""
    parameters: Floats

    def __init__(self, tuning: Tuning) -> None:
        self.tuning = tuning

    @abstractmethod
    def forecast(self, features: Floats) -> Floats:
        """Give the probability of "up" for each row, and change nothing."""

    @abstractmethod
    def test_then_train(self, samples: Samples) -> Learned:
        """Forecast each sample, then take one step on it."""

    @abstractmethod
    def step_through(self, samples: Samples, rate_scale: float) -> None:
        """Take one step on each sample, at a multiple of the usual rate."""

    @abstractmethod
    def fit(self, samples: Samples) -> None:
        """Forget everything and learn from these samples alone."""

    def fit_each(self, samples: Samples, ends: range, window: int) -> Iterator[None]:
        """Fit on the `window` samples before each end in turn, and pause after each fit.

        The fits are independent, so a model may work them out side by side.
        """
        for end in ends:
            self.fit(samples.newest(window, before=end))
            yield


@kernel
def distance(before: Floats, after: Floats) -> float:
    """The Euclidean distance between two sets of parameters."""
    squares = 0.0
    for j in range(len(before)):
        squares += (after[j] - before[j]) ** 2
    return math.sqrt(squares)
