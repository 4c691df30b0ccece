"""What every set of features has in common."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from typing import ClassVar, NamedTuple, TypeAlias

import numpy as np

from paperpace_strategies.features.bars import Bars
from paperpace_strategies.features.samples import Floats
from paperpace_strategies.features.scalers import Scaler
from paperpace_strategies.state import Stateful

Columns: TypeAlias = Mapping[str, Floats]
"""Further columns of a bar file, by name, each with a value for each bar."""


def columns_in(columns: Columns, piece: slice) -> Columns:
    return {name: values[piece] for name, values in columns.items()}


class Inputs(NamedTuple):
    """The new bars, after as many earlier ones as any feature looks back on."""

    bars: Bars
    columns: Columns


class FeatureSet(Stateful, ABC):
    """Features that are computed and scaled together, once for all strategies that use any."""

    saved: ClassVar[tuple[str, ...]] = ("_scaler", "_kept")
    lookback = 0
    """How many bars it needs at once, if that is more than the `basic` features need."""
    columns: tuple[str, ...] = ()
    """Those of a bar file that it reads."""
    lost = 0
    """How many of the newest rows hold no values, because it has failed."""
    memory = 0
    """How many older rows its strategies may learn from again."""

    def __init__(self, names: Sequence[str], scaler: Scaler) -> None:
        self.names, self._scaler = names, scaler
        self._kept = np.empty((0, len(names)))

    @property
    def failure(self) -> str | None:
        """Why it has no values from some bar on."""
        return None

    def advance(self, inputs: Inputs, first: int, fitted: int) -> Floats:
        """Give the rows in memory, and then one for each bar from `first` on.

        The first call holds the whole warm-up, and the scaler may see `fitted` of its rows.
        """
        new = self._compute(inputs, first)
        if not len(self._kept):
            self._scaler.fit(new[:fitted])
        rows = np.concatenate((self._kept, self._scale(new)))
        self._kept = rows[-self.memory - 1 :].copy()
        return rows

    @abstractmethod
    def _compute(self, inputs: Inputs, first: int) -> Floats:
        """A row for each bar from `first` on, which depends on no later bar."""

    def _scale(self, rows: Floats) -> Floats:
        return self._scaler.scale(rows)
