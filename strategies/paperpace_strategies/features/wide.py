"""The `wide` features: the last few bars in units of their usual range, and the time of day."""

import math

import numpy as np

from paperpace_strategies.compiled import kernel
from paperpace_strategies.features import time_of_day
from paperpace_strategies.features.bars import Bars
from paperpace_strategies.features.base import FeatureSet, Inputs
from paperpace_strategies.features.samples import Floats
from paperpace_strategies.features.scalers import RunningScaler
from paperpace_strategies.features.smoothing import Records, averaged, clipped, records, squashed

_OF_PRICES = (
    *("move", "previous_move", "recent_direction", "pattern", "skew", "move_on_volume"),
    *("close_in_bar", "scaled_upper_wick", "scaled_lower_wick"),
    *("stretch_4", "stretch_12", "stretch_48"),
)
NAMES = (*_OF_PRICES, *time_of_day.NAMES)

_AVERAGES = (
    *("scale", "direction", "skew", "volume", "move_on_volume"),
    *("close_4", "value_12", "volume_12", "value_48", "volume_48"),
)
_EARLIER = ("move_1", "move_2", "move_3", "direction_1", "direction_2")
_VOLUME_FLOOR = 1e-12  # Bars without volume then count equally in an average price.
_LEAST_SCALE = 1e-9  # Of the price. A market at a standstill has no range to divide by.


class Wide(FeatureSet):
    """Each is a z-score by its mean and deviation so far, so no warm-up is special."""

    saved = (*FeatureSet.saved, "_past", "_time_of_day")

    def __init__(self, period: int) -> None:
        super().__init__(NAMES, RunningScaler(NAMES))
        self._past = records(1, "count", *_AVERAGES, *_EARLIER)
        self._time_of_day = time_of_day.TimeOfDay(period)

    def _compute(self, inputs: Inputs, first: int) -> Floats:
        bars = inputs.bars[first:]
        rows = np.empty((len(bars), len(NAMES)))
        scales = _fill(rows, bars, inputs.bars["close"][first - 1], self._past)
        self._time_of_day.fill(rows, bars, scales, tuple(map(NAMES.index, time_of_day.GIVEN)))
        return rows


@kernel
def _fill(rows: Floats, bars: Bars, close: float, state: Records) -> Floats:
    """Begin each bar's row, and give the scale at each. `close` is the one before the first."""
    past, scales = state[0], np.empty(len(bars))
    for t in range(len(bars)):
        bar, change = bars[t], bars[t]["close"] - close
        open_, high, low, close = bar["open"], bar["high"], bar["low"], bar["close"]
        volume = bar["volume"] + _VOLUME_FLOOR
        value = volume * (high + low + close) / 3
        past["count"] = count = past["count"] + 1

        past["scale"] = averaged(past["scale"], max(high - low, abs(change)), 20, count)
        past["volume"] = averaged(past["volume"], volume, 96, count)
        scales[t] = scale = max(past["scale"], _LEAST_SCALE * close)
        move, direction = squashed(change, scale / 2), np.sign(close - open_)
        busy = (volume - past["volume"]) / (volume + past["volume"])

        past["direction"] = averaged(past["direction"], direction, 4, count)
        past["skew"] = averaged(past["skew"], clipped(change / scale, -3.0, 3.0) ** 3, 16, count)
        past["move_on_volume"] = averaged(past["move_on_volume"], move * busy, 16, count)
        past["close_4"] = averaged(past["close_4"], close, 4, count)
        past["value_12"] = averaged(past["value_12"], value, 12, count)
        past["volume_12"] = averaged(past["volume_12"], volume, 12, count)
        past["value_48"] = averaged(past["value_48"], value, 48, count)
        past["volume_48"] = averaged(past["volume_48"], volume, 48, count)

        row = (
            move,
            past["move_1"],
            past["direction"],
            direction * past["direction_2"] * (past["move_1"] + past["move_3"]),
            past["skew"],
            past["move_on_volume"],
            clipped((2 * close - high - low) / (high - low), -1.0, 1.0) if high > low else 0.0,
            clipped((high - max(open_, close)) / scale, 0.0, 2.0),
            clipped((min(open_, close) - low) / scale, 0.0, 2.0),
            squashed(close - past["close_4"], scale * math.sqrt(4) / 2),
            squashed(close - past["value_12"] / past["volume_12"], scale * math.sqrt(12) / 2),
            squashed(close - past["value_48"] / past["volume_48"], scale * math.sqrt(48) / 2),
        )
        for column in range(len(row)):
            rows[t, column] = row[column]
        past["move_1"], past["move_2"], past["move_3"] = move, past["move_1"], past["move_2"]
        past["direction_1"], past["direction_2"] = direction, past["direction_1"]
    return scales
