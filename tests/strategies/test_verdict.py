import re

import numpy as np
import pytest

from paperpace_strategies.experiment import Experiment
from paperpace_strategies.features.bars import PRICES
from paperpace_strategies.plan.plan import Plan
from parts.forecasts import summary_of
from parts.markets import MINUTE, market, reference_bars, replayed
from parts.plans import run, start_points

BARS = market(6000)
NEXT = np.roll(np.sign(BARS["close"] - BARS["open"]), -1)  # The side that each next bar takes.


def caller(right, confidence, seed=0):
    """Forecasts that take the right side this often, at this distance from a half."""
    wrong = np.random.default_rng(seed).random(len(BARS)) >= right
    return 0.5 + confidence * np.where(wrong, -NEXT, NEXT)


COIN, SKILFUL, RASH = caller(0.5, 0), caller(0.7, 0.2), caller(0.5, 0.3)
REAL, MODEST = caller(0.59, 0.09), caller(0.6, 0.1)
RARE = np.where(np.arange(len(BARS)) % 20, COIN, MODEST)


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
        (COIN, MODEST, 0, ()),  # A twin that never trades is no measure.
        (RARE, MODEST, 0, ("churning",)),
        (RARE, MODEST, 10, ("gross_only", "churning")),
        (MODEST, SKILFUL, 5, ()),
    ],
)
def test_flags(fixed, online, cost, flags):
    summary = summary_of(BARS, {"fixed": fixed, "online": online}, cost_bps=cost)
    assert summary.strategies["online"].flags == flags


@pytest.mark.parametrize(
    ("fixed", "online", "gated", "answer", "winner", "start"),
    [
        (COIN, REAL, COIN, "per_bar", "online", "online forecasts better than a coin. "),
        (RASH, RASH, REAL, "middle", "gated", "gated forecasts better than a coin. "),
        (REAL, RASH, RASH, "frozen", "fixed", "fixed forecasts better than a coin. "),
        (
            REAL * 0.99 + 0.005,
            REAL,
            COIN,
            "unclear",
            "online",
            "online forecasts better than a coin, and so does fixed.",
        ),
        (
            RASH,
            RASH,
            RASH,
            "no_skill",
            None,
            "Every strategy forecasts worse than a coin. Nothing makes",
        ),
        (RASH, RASH, caller(0.5, 0.1), "no_skill", None, "Every strategy"),
        (
            RASH,
            RASH,
            caller(0.5, 0.01),
            "unclear",
            None,
            "After 5,999 bars, nothing is shown to forecast better than a coin; "
            "fixed and online are worse than one.",
        ),
        (COIN, SKILFUL, COIN, "suspect", "online", "This is too good to be true: online calls 70%"),
    ],
)
def test_the_coin_comes_first(fixed, online, gated, answer, winner, start):
    summary = summary_of(BARS, {"fixed": fixed, "online": online, "gated": gated})
    assert (summary.answer, summary.winner) == (answer, winner)
    assert summary.conclusion.startswith(start)


def test_a_twin_that_nobody_asked_for_is_in_no_headline():
    summary = summary_of(BARS, {"fixed": REAL, "online": RASH}, strategies=["online"])
    assert (summary.winner, [*summary.asked]) == (None, ["online"])
    assert "fixed" not in summary.conclusion


def test_heikin_ashi_bars_are_suspect_and_named():
    real, smooth = market(3000), market(3000)
    smooth["close"] = sum(real[price] for price in PRICES) / 4
    for t in range(1, len(smooth)):
        smooth["open"][t] = (smooth["open"][t - 1] + smooth["close"][t - 1]) / 2
    smooth["high"] = np.maximum(real["high"], smooth["open"])
    smooth["low"] = np.minimum(real["low"], smooth["open"])

    summary, honest = (run(Plan(), [bars])[0] for bars in (smooth, real))

    assert (summary.answer, summary.flags, summary.heikin_ashi) == ("suspect", ("too_good",), True)
    assert "Heikin-Ashi" in summary.conclusion
    assert "profit" not in summary.conclusion
    assert (honest.flags, honest.heikin_ashi) == ((), False)


def test_the_eth_year_gets_three_plain_sentences():
    summary = replayed(reference_bars(), 900_000)
    assert (summary["answer"], summary["winner"]) == ("per_bar", "auto")
    assert re.fullmatch(
        r"auto forecasts better than a coin\. It learns best with a memory of about [\d,]+ bars "
        r"\(\d+ weeks\); \d+ bars or fewer loses to a coin\. "
        r"(Nothing makes money|No profit is shown) at 5 bps a side.*\.",
        summary["conclusion"],
    )


def test_a_strategy_that_stops_forecasting_keeps_its_scores_so_far():
    stopped = np.where(np.arange(len(BARS)) < 100, SKILFUL, np.nan)
    strategies = summary_of(BARS, {"fixed": COIN, "online": stopped}).strategies
    online = strategies["online"]
    assert (online.scored, online.probability, online.position, online.flags) == (100, None, 0, ())
    assert strategies["fixed"].scored == len(BARS) - 1


def test_only_a_forecast_made_before_its_bar_ended_counts_as_live():
    bars, experiment = market(400), Experiment(Plan(), MINUTE)
    ended = bars["time"] + MINUTE
    experiment.advance(bars[:390], now=lambda: ended[390] - 1)  # Bar 390 has a moment to go.
    experiment.advance(bars[390:395], now=lambda: ended[395])
    experiment.advance(bars[395:], now=lambda: ended[399])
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
