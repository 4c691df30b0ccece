"""The eight `basic` features of the published experiment."""

import math

import numpy as np

from paperpace_strategies.compiled import kernel
from paperpace_strategies.features.bars import Bars
from paperpace_strategies.features.base import FeatureSet, Inputs
from paperpace_strategies.features.samples import Floats
from paperpace_strategies.features.scalers import SCALERS

LOOKBACK = 5
"""How many earlier bars the features of a bar depend on."""

NAMES = (
    *("return", "body", "range", "upper_wick", "lower_wick"),
    *("volume_change", "momentum", "volatility"),
)
_MOMENTUM_BARS = 3
_VOLUME_FLOOR = 1e-12


class Basic(FeatureSet):
    """Scaled as the experiment's `scaling` says."""

    def __init__(self, scaling: str) -> None:
        super().__init__(NAMES, SCALERS[scaling](NAMES))

    def _compute(self, inputs: Inputs, first: int) -> Floats:
        return features(inputs.bars[first - LOOKBACK :])


@kernel
def features(bars: Bars) -> Floats:
    """One row for each bar after the first `LOOKBACK`."""
    returns = np.zeros(len(bars))
    for t in range(1, len(bars)):
        returns[t] = math.log(bars[t]["close"] / bars[t - 1]["close"])

    rows = np.empty((len(bars) - LOOKBACK, len(NAMES)))
    for t in range(LOOKBACK, len(bars)):
        bar, previous = bars[t], bars[t - 1]
        open_, high, low, close = bar["open"], bar["high"], bar["low"], bar["close"]
        body = math.log(close / open_)
        range_ = math.log(high / low)
        upper_wick = max(high - max(open_, close), 0.0) / open_
        lower_wick = max(min(open_, close) - low, 0.0) / open_
        volume = math.log((bar["volume"] + _VOLUME_FLOOR) / (previous["volume"] + _VOLUME_FLOOR))
        momentum = math.log(close / bars[t - _MOMENTUM_BARS]["close"])
        volatility = _deviation(returns[t - LOOKBACK + 1 : t + 1])
        row = (returns[t], body, range_, upper_wick, lower_wick, volume, momentum, volatility)
        for column, value in enumerate(row):
            rows[t - LOOKBACK, column] = value
    return rows


@kernel
def _deviation(values: Floats) -> float:
    total = squares = 0.0
    for value in values:
        total += value
    for value in values:
        squares += (value - total / len(values)) ** 2
    return math.sqrt(squares / len(values))
