import numpy as np
import pytest

from paperpace_strategies.experiment import Experiment
from paperpace_strategies.plan.line_up import Plan
from parts.forecasts import summary_of
from parts.markets import MINUTE, market
from parts.plans import start_points

BARS = market(6000)
NEXT = np.roll(np.sign(BARS["close"] - BARS["open"]), -1)  # The side that each next bar takes.


def caller(right, confidence, seed=0):
    """Forecasts that take the right side this often, at this distance from a half."""
    wrong = np.random.default_rng(seed).random(len(BARS)) >= right
    return 0.5 + confidence * np.where(wrong, -NEXT, NEXT)


COIN, SKILFUL, RASH = caller(0.5, 0), caller(0.7, 0.2), caller(0.5, 0.3)
TIMID, MODEST = caller(0.7, 0.04), caller(0.6, 0.1)


@pytest.mark.parametrize(
    ("fixed", "online", "verdict"),
    [
        (MODEST, SKILFUL, "adapting"),
        (RASH, COIN, "better_than_fixed"),
        (COIN, RASH, "chasing_noise"),
        (SKILFUL, caller(0.7, 0.2, seed=1), "undecided"),
        (SKILFUL, SKILFUL, "undecided"),
    ],
)
def test_verdicts(fixed, online, verdict):
    strategies = summary_of(BARS, {"fixed": fixed, "online": online}).strategies
    assert (strategies["fixed"].verdict, strategies["online"].verdict) == ("baseline", verdict)


@pytest.mark.parametrize(
    ("fixed", "online", "cost", "flags"),
    [
        (caller(0.52, 0.06), caller(0.6, 0.45), 0, ("overconfident",)),
        (COIN, MODEST, 0, ("churning",)),
        (COIN, MODEST, 10, ("gross_only", "churning")),
        (MODEST, SKILFUL, 5, ()),
    ],
)
def test_flags(fixed, online, cost, flags):
    summary = summary_of(BARS, {"fixed": fixed, "online": online}, cost_bps=cost)
    assert summary.strategies["online"].flags == flags


@pytest.mark.parametrize(
    ("fixed", "online", "gated", "start"),
    [
        (MODEST, SKILFUL, COIN, "Per-bar learning adapts, and fixed and online beat the coin;"),
        (COIN, SKILFUL, COIN, "No clear answer, and online beats the coin;"),  # It churns.
        (RASH, RASH, TIMID, "A middle speed is steadiest, and gated beats the coin;"),
        (COIN, RASH, RASH, "Frozen is best, and nothing is shown to beat the coin;"),
        (COIN, RASH, COIN, "No clear answer, and nothing"),
    ],
)
def test_the_conclusion_is_the_first_that_holds_and_names_the_luck(fixed, online, gated, start):
    conclusion = summary_of(BARS, {"fixed": fixed, "online": online, "gated": gated}).conclusion
    assert conclusion.startswith(start)
    assert "luck" in conclusion


def test_with_nothing_that_updates_frozen_is_not_called_best():
    assert summary_of(BARS, {"fixed": COIN}).answer == "unclear"


def test_a_strategy_that_stops_forecasting_keeps_its_scores_so_far():
    stopped = np.where(np.arange(len(BARS)) < 100, SKILFUL, np.nan)
    strategies = summary_of(BARS, {"fixed": COIN, "online": stopped}).strategies
    online = strategies["online"]
    assert (online.scored, online.probability, online.position, online.flags) == (100, None, 0, ())
    assert strategies["fixed"].scored == len(BARS) - 1


def test_only_a_forecast_made_before_its_bar_ended_counts_as_live():
    bars, experiment = market(400), Experiment(Plan(), MINUTE)
    ended = bars["time"] + MINUTE
    experiment.advance(bars[:390], now=ended[390] - 1)  # Bar 390 has a moment to go.
    experiment.advance(bars[390:395], now=ended[395])
    experiment.advance(bars[395:], now=ended[399])
    assert {live.scored for live in experiment.live_scores().values()} == {1}


def test_buy_and_hold_runs_from_the_first_scored_open_to_the_last_close():
    experiment = Experiment(Plan(), MINUTE)
    experiment.advance(BARS)
    expected = np.log(BARS["close"][-1] / BARS["open"][326])
    assert experiment.summary().buy_and_hold_log_return == pytest.approx(expected)


@pytest.mark.parametrize(("count", "step"), [(30_000, 1440), (2126, 50), (344, 1)])
def test_start_points_are_a_day_apart_if_they_can_be_and_score_the_same_bars(count, step):
    bars = market(count)

    points = start_points(bars, Plan(), MINUTE)

    assert [point.first_bar for point in points] == bars["time"][: 10 * step : step].tolist()
    assert {s.scored for p in points for s in p.strategies.values()} == {count - 9 * step - 326}
    last = Experiment(Plan(), MINUTE)
    last.advance(bars[9 * step :])
    assert points[-1].strategies == last.summary().strategies != points[0].strategies


def test_too_few_bars_have_no_start_points():
    assert start_points(market(343), Plan(), MINUTE) == []
