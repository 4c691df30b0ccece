"""Averages and bounds that keep one violent bar from drowning the rest."""

import math
from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

from paperpace_strategies.compiled import kernel

Records: TypeAlias = NDArray[np.void]


def records(count: int, *fields: str) -> Records:
    """Zeros that a kernel reads and writes by name."""
    return np.zeros(count, [(field, np.float64) for field in fields])


@kernel
def averaged(average: float, value: float, span: int, count: float) -> float:
    """An exponential average after its `count`th value. While values are few, it is their mean."""
    return average + max(2 / (span + 1), 1 / count) * (value - average)


@kernel
def squashed(value: float, scale: float) -> float:
    """Close to value / scale while that is small, and never past ±1."""
    return value / math.sqrt(value * value + scale * scale)


@kernel
def clipped(value: float, low: float, high: float) -> float:
    return min(max(value, low), high)
