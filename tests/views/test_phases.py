import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from paperpace.times import DAY
from paperpace.views.charts.phases import (
    THIRDS,
    Groups,
    calendar,
    conditions,
    means,
    since_change,
    thirds,
)
from parts.markets import market, rough_market


@given(st.integers(2, 300), st.integers(0, 99))
def test_a_bars_conditions_come_from_the_96_bars_before_it(count, seed):
    bars = rough_market(count, seed)
    returns = np.append(np.nan, np.log(bars["close"][1:] / bars["close"][:-1]))
    windows = [returns[t - 96 : t] if t >= 96 else np.array([np.nan]) for t in range(count)]

    found = conditions(bars)

    np.testing.assert_allclose(found["volatility"], [w.std() for w in windows], atol=1e-9)
    strengths = [abs(w.sum()) / abs(w).sum() for w in windows]
    np.testing.assert_allclose(found["trend strength"], strengths, atol=1e-9)


def test_a_market_that_stands_still_is_calm_and_has_no_trend():
    bars = market(300)
    bars["close"] = 100
    for values in conditions(bars).values():
        assert thirds(values).of_bar.tolist() == [-1] * 97 + [0] * 203


def test_thirds_are_equal_and_in_order():
    values = np.random.default_rng(0).permutation(300).astype(float)
    assert thirds(values).of_bar.tolist() == (values // 100).tolist()


def test_only_a_passage_between_the_outer_thirds_is_a_change():
    hovering = [-1, 1, 0, 1, 0, 1]
    ages = since_change(Groups(THIRDS, np.array(hovering + [2] * 10 + [1, 2] * 2 + [0])))
    names = [ages.names[group] if group >= 0 else None for group in ages.of_bar]
    assert names == [None] * 6 + ["1-12"] * 12 + ["13-24"] * 2 + ["1-12"]


@pytest.mark.parametrize(
    ("days", "unit", "names"),
    [
        ([0, 30.99, 31, 365], "month", ["Jan 1970", "Jan 1970", "Feb 1970", "Jan 1971"]),
        ([0, 0.99, 1, 31], "day", ["Jan 01", "Jan 01", "Jan 02", "Feb 01"]),
        ([0, 0.04, 0.05, 1], "hour", ["Thu 00:00", "Thu 00:00", "Thu 01:00", "Fri 00:00"]),
    ],
)
def test_the_calendar_suits_the_span(days, unit, names):
    found, groups = calendar((np.array(days) * DAY).astype(np.int64))
    assert (found, [groups.names[group] for group in groups.of_bar]) == (unit, names)


def test_means_leave_out_bars_with_no_group_or_no_value():
    groups = Groups(THIRDS, np.array([-1, 0, 0, 0, 2, 1]))
    bars, mean, error = means(groups, np.array([9, 1, np.nan, 3, 5]))
    assert bars.tolist() == [2, 0, 1]
    np.testing.assert_equal([mean, error], [[2, np.nan, 5], [1, np.nan, np.nan]])
