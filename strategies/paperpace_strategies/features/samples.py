"""What models learn from."""

from dataclasses import dataclass
from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

Floats: TypeAlias = NDArray[np.float64]


@dataclass(frozen=True, slots=True)
class Samples:
    """Rows of one bar's scaled features, each with the label of the next bar, oldest first."""

    features: Floats
    labels: Floats

    def __len__(self) -> int:
        return len(self.labels)

    def __getitem__(self, span: slice) -> "Samples":
        return Samples(self.features[span], self.labels[span])

    def newest(self, count: int, *, before: int) -> "Samples":
        """The last `count` samples ahead of an index, or all of them if there are fewer."""
        return self[max(before - count, 0) : before]
