"""What models learn from: one bar's features, and what the next bar did."""

from dataclasses import dataclass
from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

from paperpace_strategies.features.bars import Bars

Floats: TypeAlias = NDArray[np.float64]


def moves(bars: Bars) -> Floats:
    """How far each bar closed from its open, as a fraction. It is 0 only for a flat bar."""
    moves: Floats = (bars["close"] - bars["open"]) / bars["open"]
    return moves


def labels(moves: Floats) -> Floats:
    """1 for a bar that closed above its open, else 0. A flat bar is "not up"."""
    return (moves > 0).astype(np.float64)


def first_part(samples: int) -> int:
    """How many of the warm-up's samples the scaler and the first fit may see."""
    return samples * 4 // 5


@dataclass(frozen=True, slots=True)
class Samples:
    """Rows of one bar's scaled features, each with the move of the next bar, oldest first."""

    features: Floats
    moves: Floats

    @property
    def labels(self) -> Floats:
        return labels(self.moves)

    def __len__(self) -> int:
        return len(self.moves)

    def __getitem__(self, span: slice) -> "Samples":
        return Samples(self.features[span], self.moves[span])

    def newest(self, count: int, *, before: int) -> "Samples":
        """The last `count` samples ahead of an index, or all of them if there are fewer."""
        return self[max(before - count, 0) : before]
