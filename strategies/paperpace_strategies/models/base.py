"""What a policy may ask of a model."""

import math
from abc import ABC, abstractmethod
from collections.abc import Sequence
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

    def test_then_refit(self, samples: Samples, start: int, ends: range, window: int) -> Learned:
        """Forecast each sample from `start` on, and at each end fit on the `window` before it.

        The fits are independent, so a model may work them out side by side.
        """
        so_far = LearnedSoFar(self)
        for end in ends:
            so_far.forecast(self.forecast(samples.features[start:end]))
            self.fit(samples.newest(window, before=end))
            so_far.updated()
            start = end
        so_far.forecast(self.forecast(samples.features[start:]))
        return so_far.learned()


AnyModel: TypeAlias = Model[Any]


class LearnedSoFar:
    """Gathers a model's forecasts and updates on the way through a span."""

    def __init__(self, model: AnyModel) -> None:
        self._model = model
        self._forecasts: list[Floats] = [np.empty(0)]
        self._count = 0
        self._updated: list[int] = []
        self._path: list[Floats] = []

    def forecast(self, forecasts: Floats) -> None:
        self._forecasts.append(forecasts)
        self._count += len(forecasts)

    def updated(self) -> None:
        """Note that the model has just updated, after the last sample that was forecast."""
        self._updated.append(self._count - 1)
        self._path.append(self._model.parameters.copy())

    def learned(self) -> Learned:
        path = np.array(self._path).reshape(len(self._path), len(self._model.parameters))
        return Learned(np.concatenate(self._forecasts), np.array(self._updated, np.int64), path)


@kernel
def distance(before: Floats, after: Floats) -> float:
    """The Euclidean distance between two sets of parameters."""
    squares = 0.0
    for j in range(len(before)):
        squares += (after[j] - before[j]) ** 2
    return math.sqrt(squares)
