"""Which position a forecast calls for: long (1), short (-1) or out (0)."""

import math
from abc import ABC, abstractmethod
from typing import NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from paperpace_strategies.compiled import kernel
from paperpace_strategies.features.bars import Bars
from paperpace_strategies.features.samples import Floats
from paperpace_strategies.state import Stateful

Positions: TypeAlias = NDArray[np.int64]

BPS = 10_000

_SCALE_WEIGHT = 2 / (20 + 1)
_KEPT = 1 - 1 / 30_000
_PRIOR_PRECISION = 4.0
_LARGEST_MOVE = 20.0  # In scales. After a long standstill, one move would drown all the others.
_BELIEF = np.dtype(
    [
        *((name, np.float64) for name in ("close", "range", "range_weight", "x", "scale")),
        *((name, np.float64) for name in ("count", "xx", "xz", "zz")),
        ("position", np.int64),
    ]
)


class Rule(NamedTuple):
    """When a strategy trades, and what that costs a side."""

    name: str
    long_threshold: float
    short_threshold: float
    cost_bps: float


class Trader(Stateful, ABC):
    """Follows a rule."""

    def __init__(self, rule: Rule) -> None:
        self._rule = rule

    @abstractmethod
    def positions(self, bars: Bars, moves: Floats, probabilities: Floats) -> Positions:
        """The position wanted after each bar, given the forecast made then. NaN wants none."""


class Threshold(Trader):
    def positions(self, bars: Bars, moves: Floats, probabilities: Floats) -> Positions:
        return _by_threshold(probabilities, self._rule.long_threshold, self._rule.short_threshold)


class CostAware(Trader):
    """Enters when the expected move pays for the round trip, and stays while it keeps its sign.

    With x = 2p - 1, s the usual range of a bar and z = move / s, it regresses z on x. The slope is
    shrunk by its standard error, so a forecaster with no record expects no move and never trades.
    """

    saved = ("_belief",)

    def __init__(self, rule: Rule) -> None:
        super().__init__(rule)
        self._belief = np.zeros(1, _BELIEF)

    def positions(self, bars: Bars, moves: Floats, probabilities: Floats) -> Positions:
        return _by_edge(self._belief, bars, moves, probabilities, 2 * self._rule.cost_bps / BPS)


RULES: dict[str, type[Trader]] = {"threshold": Threshold, "cost_aware": CostAware}


@kernel
def _by_threshold(probabilities: Floats, long: float, short: float) -> Positions:
    positions = np.empty(len(probabilities), np.int64)
    for i, probability in enumerate(probabilities):
        positions[i] = 1 if probability >= long else -1 if probability <= short else 0
    return positions


@kernel
def _by_edge(
    state: NDArray[np.void], bars: Bars, moves: Floats, probabilities: Floats, round_trip: float
) -> Positions:
    belief, positions = state[0], np.empty(len(bars), np.int64)
    for i in range(len(bars)):
        if belief["scale"] > 0:
            x, z = belief["x"], min(max(moves[i] / belief["scale"], -_LARGEST_MOVE), _LARGEST_MOVE)
            belief["count"] = _KEPT * belief["count"] + 1
            belief["xx"] = _KEPT * belief["xx"] + x * x
            belief["xz"] = _KEPT * belief["xz"] + x * z
            belief["zz"] = _KEPT * belief["zz"] + z * z
        _follow_scale(belief, bars[i])
        belief["x"] = 0.0 if math.isnan(probabilities[i]) else 2 * probabilities[i] - 1
        edge = _slope(belief) * belief["x"] * belief["scale"]
        if abs(edge) > round_trip:
            belief["position"] = 1 if edge > 0 else -1
        elif edge * belief["position"] <= 0:
            belief["position"] = 0
        positions[i] = belief["position"]
    return positions


@kernel
def _follow_scale(belief: np.void, bar: np.void) -> None:
    before = belief["close"] or bar["open"]
    widest = max(bar["high"] / bar["low"], bar["close"] / before, before / bar["close"])
    belief["range"] += _SCALE_WEIGHT * (math.log(widest) - belief["range"])
    belief["range_weight"] += _SCALE_WEIGHT * (1 - belief["range_weight"])
    belief["scale"], belief["close"] = belief["range"] / belief["range_weight"], bar["close"]


@kernel
def _slope(belief: np.void) -> float:
    if not belief["zz"] > 1e-100:
        return 0.0
    per_variance = belief["count"] / belief["zz"]
    precision = belief["xx"] * per_variance + _PRIOR_PRECISION
    slope = belief["xz"] * per_variance / precision
    return math.copysign(max(abs(slope) - 1 / math.sqrt(precision), 0.0), slope)
