import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from paperpace.times import DAY
from paperpace.views.charts.phases import calendar, conditions, thirds
from paperpace_strategies.features.bars import PIECE
from parts.markets import market, rough_market


@settings(max_examples=12)
@given(st.integers(2, 300) | st.just(PIECE + 300), st.integers(0, 99))
def test_a_bars_conditions_come_from_the_96_bars_before_it(count, seed):
    bars = rough_market(count, seed)
    returns = np.append(np.nan, np.log(bars["close"][1:] / bars["close"][:-1]))
    windows = [returns[t - 96 : t] if t >= 96 else np.array([np.nan]) for t in range(count)]

    found = conditions(bars["close"])

    np.testing.assert_allclose(found["volatility"], [w.std() for w in windows], atol=1e-7)
    strengths = [abs(w.sum()) / abs(w).sum() for w in windows]
    np.testing.assert_allclose(found["trend strength"], strengths, atol=1e-7)


def test_a_market_that_stands_still_is_calm_and_has_no_trend():
    bars = market(300)
    bars["close"] = 100
    for values in conditions(bars["close"]).values():
        assert thirds(values).of_bar.tolist() == [3] * 97 + [0] * 203


def test_thirds_are_equal_and_in_order():
    values = np.random.default_rng(0).permutation(300).astype(float)
    assert thirds(values).of_bar.tolist() == (values // 100).tolist()


@pytest.mark.parametrize(
    ("days", "unit", "names"),
    [
        ([0, 0.04, 0.05, 0.5], "hour", ["Thu 00:00", "Thu 00:00", "Thu 01:00", "Thu 12:00"]),
        ([0, 0.99, 1, 17], "day", ["01 Jan", "01 Jan", "02 Jan", "18 Jan"]),
        ([1, 6.99, 7, 31], "week", ["01 Jan", "01 Jan", "08 Jan", "29 Jan"]),
        ([0, 30.99, 31, 365], "month", ["Jan 1970", "Jan 1970", "Feb 1970", "Jan 1971"]),
        ([40, 89, 90, 730], "quarter", ["Jan 1970", "Jan 1970", "Apr 1970", "Jan 1972"]),
        ([0, 364, 365, 2900], "year", ["1970", "1970", "1971", "1977"]),
        ([-3000, -1, 0, 20_000], "decade", ["1960s", "1960s", "1970s", "2020s"]),
    ],
)
def test_the_calendar_suits_the_span(days, unit, names):
    found, groups = calendar((np.array(days) * DAY).astype(np.int64))
    assert (found, [groups.names[group] for group in groups.of_bar]) == (unit, names)
