"""Those of the `wide` features that depend on when the next bar opens, in UTC."""

import math

from paperpace_strategies.compiled import kernel
from paperpace_strategies.features.bars import Bars
from paperpace_strategies.features.samples import Floats
from paperpace_strategies.features.smoothing import Records, records, squashed
from paperpace_strategies.state import Stateful

NAMES = (
    *("move_on_the_hour", "stretch_around_the_hour", "stretch_at_weekends"),
    *("day_move_around_midnight", "move_a_day_ago"),
    *("usual_move", "usual_after_stretch", "usual_after_day_move"),
)
GIVEN = ("move", "stretch_4", "stretch_12")
"""The features that these are made from."""

_MINUTE, _HOUR, _DAY = 60_000, 3_600_000, 86_400_000
_SHORTEST_SLOT = 5 * _MINUTE  # Shorter bars share a slot, so that the saved state stays small.
_RATE = 0.001


class TimeOfDay(Stateful):
    """Remembers yesterday's bars, and what has usually happened in each part of the day."""

    saved = ("_yesterday", "_hours", "_quarters", "_before")

    def __init__(self, period: int) -> None:
        self._period = period
        self._yesterday = records(math.ceil(_DAY / max(period, _SHORTEST_SLOT)), "close", "move")
        self._hours = records(24, "move", "after_stretch")
        self._quarters = records(96, "after_day_move")
        self._before = records(1, "stretch", "day_move")

    def fill(self, rows: Floats, bars: Bars, scales: Floats, given: tuple[int, ...]) -> None:
        """Write the last columns of each bar's row. `given` says which hold the `GIVEN` features.

        The rows come whole, as numba would compile anew for a slice of the one row of a live bar.
        """
        tables = self._yesterday, self._hours, self._quarters, self._before
        _fill(rows, bars, scales, given, self._period, tables)


@kernel
def _slot(time: int, slots: int) -> int:
    """Which of a day's equal parts a time falls in."""
    return time % _DAY * slots // _DAY


@kernel
def _fill(
    rows: Floats,
    bars: Bars,
    scales: Floats,
    given: tuple[int, ...],
    period: int,
    tables: tuple[Records, ...],
) -> None:
    moves, short_stretches, stretches = rows[:, given[0]], rows[:, given[1]], rows[:, given[2]]
    yesterday, hours, quarters, before = tables
    for t in range(len(bars)):
        opens, close, move, stretch = bars[t]["time"], bars[t]["close"], moves[t], stretches[t]
        closes = opens + period

        slot = yesterday[_slot(opens, len(yesterday))]
        old_move, slot["move"], slot["close"] = slot["move"], move, close
        next_slot = yesterday[_slot(closes, len(yesterday))]
        change = close - next_slot["close"] if next_slot["close"] else 0.0
        day_move = squashed(change, scales[t] * math.sqrt(_DAY / period) / 2)

        hour, quarter = hours[_slot(opens, 24)], quarters[_slot(opens, 96)]
        hour["move"] += _RATE * (move - hour["move"])
        hour["after_stretch"] += _RATE * (move * before[0]["stretch"] - hour["after_stretch"])
        surprise = move * before[0]["day_move"] - quarter["after_day_move"]
        quarter["after_day_move"] += _RATE * surprise
        before[0]["stretch"], before[0]["day_move"] = stretch, day_move

        next_hour = _slot(closes, 24)
        weekend = (closes // _DAY + 3) % 7 >= 5  # Day 0 was a Thursday.
        row = (
            move * (closes % _HOUR == 0),
            short_stretches[t] * (((closes + period) % _HOUR == 0) - (opens % _HOUR == 0)),
            stretch * (weekend - 2 / 7),
            day_move * ((next_hour == 23) - (next_hour == 0)),
            old_move + next_slot["move"],
            hours[next_hour]["move"],
            hours[next_hour]["after_stretch"] * stretch,
            quarters[_slot(closes, 96)]["after_day_move"] * day_move,
        )
        for column in range(len(row)):
            rows[t, column - len(row)] = row[column]
