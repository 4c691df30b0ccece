"""What a policy may ask of a model."""

import math
from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from typing import Any, ClassVar, Generic, NamedTuple, TypeAlias, TypeVar

import numpy as np
from numpy.typing import NDArray

from paperpace_strategies.compiled import kernel
from paperpace_strategies.evaluation.summary import Pace
from paperpace_strategies.features.samples import Floats, Samples
from paperpace_strategies.plan.table import SettingsTable
from paperpace_strategies.state import Stateful

Indices: TypeAlias = NDArray[np.int64]
S = TypeVar("S", bound=SettingsTable)


class Learned(NamedTuple):
    """The outcome of a span of samples."""

    forecasts: Floats
    """One for each sample, made before its label was seen."""
    updated: Indices
    """The samples after which the model updated, counted from the first that was forecast."""
    path: Floats
    """A row for each update: the parameters after it."""


class Needs(NamedTuple):
    """What a policy will ask of its model after the warm-up."""

    steps: bool = False
    slower_steps: bool = False
    fit_samples: int = 0


class Model(Stateful, ABC, Generic[S]):
    """A classifier whose forecast for a row never depends on the rows passed along with it."""

    Settings: ClassVar[type[SettingsTable]] = SettingsTable
    """Those that it owns. It reads them anew each time, for they may change after the warm-up."""
    shape: ClassVar[tuple[str, ...]] = ()
    """Those of them that say what model it is, so that a strategy's own hold in the warm-up too."""
    default_features: ClassVar[tuple[str, ...]] = ("basic",)
    default_rule: ClassVar[str] = "threshold"
    saved: ClassVar[tuple[str, ...]] = ("parameters",)
    opaque = False
    """Whether it has state that `saved` cannot name."""
    rows_ahead = 256
    """How many rows a policy may have forecast at once when an update could come among them."""
    parameters: Floats

    def __init__(self, settings: S, features: Sequence[str]) -> None:
        """`features` names the columns of its rows."""
        self.settings, self.features = settings, features
        self.forget()

    def check(self, needs: Needs) -> None:
        """Raise ValueError if it cannot meet them."""

    def begin(self) -> None:
        """Called when the warm-up ends."""

    def pace(self) -> Pace | None:
        """What it has measured of the market's pace, if it measures that."""
        return None

    @abstractmethod
    def forget(self) -> None:
        """Become a model that has learned nothing."""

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


AnyModel: TypeAlias = Model[Any]


@kernel
def distance(before: Floats, after: Floats) -> float:
    """The Euclidean distance between two sets of parameters."""
    squares = 0.0
    for j in range(len(before)):
        squares += (after[j] - before[j]) ** 2
    return math.sqrt(squares)
