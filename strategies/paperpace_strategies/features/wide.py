"""The `wide` features: the shape of the last few bars, in units of their usual range."""

import math

import numpy as np

from paperpace_strategies.compiled import kernel
from paperpace_strategies.features.bars import Bars
from paperpace_strategies.features.base import FeatureSet, Inputs
from paperpace_strategies.features.samples import Floats
from paperpace_strategies.features.scalers import RunningScaler

NAMES = (
    *("move", "previous_move", "direction", "recent_direction", "close_in_bar"),
    *("recent_close_in_bar", "scaled_upper_wick", "scaled_lower_wick"),
    *("stretch_4", "stretch_16", "stretch_48", "close_in_channel", "move_on_volume"),
    "move_on_the_hour",
)
_CHANNEL_BARS = 16
_HOUR = 3_600_000
_SPANS = (20, 4, 4, 4, 16, 48, 96)
_SCALE, _DIRECTION, _CLOSE, _LEVEL_4, _LEVEL_16, _LEVEL_48, _VOLUME = range(len(_SPANS))


class Wide(FeatureSet):
    saved = (*FeatureSet.saved, "_averages", "_move")
    lookback = _CHANNEL_BARS

    def __init__(self, period: int) -> None:
        super().__init__(NAMES, RunningScaler(NAMES))
        self._period, self._averages, self._move = period, np.zeros((len(_SPANS), 2)), 0.0

    def _compute(self, inputs: Inputs, first: int) -> Floats:
        rows, self._move = _features(inputs.bars, first, self._period, self._averages, self._move)
        return rows


@kernel
def _average(averages: Floats, which: int, value: float) -> float:
    """An exponential average, divided by its total weight so far."""
    weight = 2 / (_SPANS[which] + 1)
    averages[which, 0] += weight * (value - averages[which, 0])
    averages[which, 1] += weight * (1 - averages[which, 1])
    return float(averages[which, 0] / averages[which, 1])


@kernel
def _place(close: float, low: float, high: float) -> float:
    return min(max((2 * close - high - low) / (high - low), -1.0), 1.0) if high > low else 0.0


@kernel
def _features(
    bars: Bars, first: int, period: int, averages: Floats, move: float
) -> tuple[Floats, float]:
    rows = np.empty((len(bars) - first, len(NAMES)))
    for t in range(first, len(bars)):
        bar = bars[t]
        open_, high, low, close = bar["open"], bar["high"], bar["low"], bar["close"]
        change, level = math.log(close / bars[t - 1]["close"]), math.log(close)
        scale = max(_average(averages, _SCALE, max(math.log(high / low), abs(change))), 1e-9)
        previous_move, move = move, math.tanh(change / scale / 0.7)
        direction, place = float(np.sign(close - open_)), _place(close, low, high)
        lowest, highest = low, high
        for earlier in bars[max(t + 1 - _CHANNEL_BARS, 0) : t]:
            lowest, highest = min(lowest, earlier["low"]), max(highest, earlier["high"])
        volume = (bar["volume"] + 1e-12) / (_average(averages, _VOLUME, bar["volume"]) + 1e-12)
        row = (
            move,
            previous_move,
            direction,
            _average(averages, _DIRECTION, direction),
            place,
            _average(averages, _CLOSE, place),
            min(max(high - max(open_, close), 0.0) / open_ / scale, 2.0),
            min(max(min(open_, close) - low, 0.0) / open_ / scale, 2.0),
            math.tanh((level - _average(averages, _LEVEL_4, level)) / scale / 2 / 0.3),
            math.tanh((level - _average(averages, _LEVEL_16, level)) / scale / 4 / 0.3),
            math.tanh((level - _average(averages, _LEVEL_48, level)) / scale / 48**0.5 / 0.3),
            _place(close, lowest, highest),
            move * min(max(math.log(volume), -3.0), 3.0),
            move if (bar["time"] + period) % _HOUR == 0 else 0.0,
        )
        for column, value in enumerate(row):
            rows[t - first, column] = value
    return rows, move
