"""The `wide` features, over enough days for those of the time of day to matter."""

import numpy as np
import pytest

from paperpace_strategies.features.base import Inputs
from paperpace_strategies.features.wide import NAMES, Wide
from parts.markets import MINUTE, market, rough_market

HOUR, DAY = 60 * MINUTE, 1440 * MINUTE
MONDAY = 4 * DAY


def rows_of(bars, period, wide=None):
    """A row for each bar but the first."""
    return (wide or Wide(period)).advance(Inputs(bars, {}), 1, 0)[1 - len(bars) :]


def column(bars, period, name):
    return rows_of(bars, period)[:, NAMES.index(name)]


def rough(count, period, seed=0):
    bars = rough_market(count, seed)
    bars["time"] = bars["time"] // MINUTE * period
    return bars


def with_moves(moves, period):
    bars = market(len(moves), period=period, start=MONDAY)
    prices = 100 * np.exp(np.append(0, moves).cumsum() / 1000)
    bars["open"], bars["close"] = prices[:-1], prices[1:]
    bars["high"] = np.maximum(prices[:-1], prices[1:])
    bars["low"] = np.minimum(prices[:-1], prices[1:])
    return bars


@pytest.mark.parametrize("period", [1000, 7 * MINUTE, 15 * MINUTE, HOUR, DAY, 7 * DAY])
def test_rows_are_the_same_from_restored_pieces_that_hold_no_later_bar(period):
    bars, state, pieces = rough(1501, period), Wide(period).save(), []
    for start in range(0, 1500, 50):
        wide = Wide(period)
        wide.restore(state)
        pieces.append(rows_of(bars[start : start + 51], period, wide))
        state = wide.save()

    assert np.concatenate(pieces).tolist() == rows_of(bars, period).tolist()


@pytest.mark.parametrize("unit", [2.0**-100, 2.0**100])
def test_the_unit_of_price_makes_no_difference(unit):
    bars = rough(1000, HOUR)
    other = bars.copy()
    for name in ("open", "high", "low", "close"):
        other[name] *= unit

    assert rows_of(other, HOUR).tolist() == rows_of(bars, HOUR).tolist()


def test_a_long_standstill_without_volume_and_a_leap_after_it_give_finite_rows():
    bars = with_moves(np.concatenate((np.zeros(20_000), [50_000, -100_000, 1])), HOUR)
    bars["volume"] = 0

    assert np.isfinite(rows_of(bars, HOUR)).all()


def test_a_move_is_recalled_just_before_its_time_comes_round_again():
    moves = np.zeros(100)
    moves[30] = 1

    recalled = column(with_moves(moves, HOUR), HOUR, "move_a_day_ago")

    assert (np.flatnonzero(recalled > 0) + 1).tolist() == [30 + 23, 30 + 24]


def test_an_hour_that_usually_rises_is_flagged_by_the_bar_before_it():
    hours = np.arange(24 * 100) % 24
    moves = np.random.default_rng(0).normal(size=len(hours)) + (hours == 14)

    last_day = column(with_moves(moves, HOUR), HOUR, "usual_move")[-24:]

    assert last_day.argmax() == 13


def test_the_weekend_is_saturday_and_sunday():
    bars = with_moves(np.ones(8 * 7 * 24), HOUR)

    flagged = column(bars, HOUR, "stretch_at_weekends")[-7 * 24 :] > 0

    next_opens = (bars["time"][-7 * 24 :] + HOUR).astype("datetime64[ms]").astype("datetime64[D]")
    assert flagged.tolist() == (~np.is_busday(next_opens)).tolist()
