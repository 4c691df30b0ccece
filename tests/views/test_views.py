"""What the charts show is what the engine found."""

import numpy as np
import pytest

from paperpace.bar_files import Series
from paperpace.research.replay import replay
from paperpace.views.charts import phases
from paperpace.views.html.details import views
from paperpace.views.html.markup import Html
from paperpace_strategies.plan.line_up import Plan
from parts.figures import figures, traces
from parts.markets import MINUTE, market, rough_market


def charted(bars, plan=None):
    run = replay(Series(bars, MINUTE), plan or Plan())
    return run, figures(views(run, Html()))


@pytest.fixture(scope="module")
def rough():
    return charted(rough_market(20_000))


def close(expected):
    return pytest.approx(expected, rel=1e-5, abs=1e-9)


def test_lines_end_at_the_summarys_totals(rough):
    run, charts = rough
    own = run.summary.strategies["online"]
    for rival, interval, bars in (
        ("fixed", own.vs_fixed, own.scored),
        ("coin", own.vs_coin, own.moved),
    ):
        ends = [trace["y"][-1] / bars for trace in charts[f"online vs {rival}"]["data"]]
        assert ends == close([interval.low, interval.high, interval.advantage])
    assert traces(charts["Turnover"])["online"]["y"][-1] == own.turnover
    assert traces(charts["Drift"])["online"]["y"][-1] == close(run.forecasts["online"]["drift"][-2])
    assert traces(charts["Cost levels"])["online"]["y"] == close(
        [*own.net_log_return_at_bps.values()]
    )


def test_thinned_equity_keeps_its_peak_and_its_trough():
    run, charts = charted(market(20_000))
    lines = traces(charts["Equity before costs"])
    equity = np.exp(run.frame("online")["gross_log_return"].to_numpy())
    assert charts["Equity before costs"]["layout"]["yaxis"]["type"] == "log"
    assert len(lines["online"]["y"]) < 2000
    assert [min(lines["online"]["y"]), max(lines["online"]["y"])] == close(
        [min(equity), max(equity)]
    )
    assert lines["buy and hold"]["y"][-1] == close(np.exp(run.summary.buy_and_hold_log_return))


def test_equity_too_small_for_a_float_is_still_drawn(rough):
    run, charts = rough
    name, worst = min(run.summary.strategies.items(), key=lambda pair: pair[1].net_log_return)
    assert np.exp(worst.net_log_return) == 0
    drawn = traces(charts["Equity after costs"])[name]["y"]
    assert drawn[-1] == close(worst.net_log_return / np.log(10))


def test_phases_and_recovery_are_mean_differences_in_loss(rough):
    run, charts = rough
    loss = {name: run.frame(name)["log_loss"].to_numpy() for name in ("fixed", "online")}
    third = phases.thirds(phases.conditions(run.bars)["volatility"][326:])
    moved = (run.bars["close"] != run.bars["open"])[326:]
    saved = loss["fixed"] - loss["online"]

    (frozen,) = charts["Against frozen, by volatility"]["data"]
    (coin,) = charts["Against the coin, by volatility"]["data"]
    recovery = traces(charts["After a change of volatility"])["online"]

    assert (frozen["y"][0], coin["y"][1]) == ("online", "online")
    assert frozen["z"][0] == close([saved[third.of_bar == i].mean() for i in range(3)])
    on_moved = [np.log(2) - loss["online"][moved & (third.of_bar == i)].mean() for i in range(3)]
    assert coin["z"][1] == close(on_moved)
    assert recovery["y"][0] == close(saved[phases.since_change(third).of_bar == 0].mean())


def test_calibration_is_the_share_that_rose_in_each_tenth_of_the_forecasts():
    run, charts = charted(market(326 + 1000))
    ranked = run.frame("fixed").sort("probability")
    drawn = traces(charts["Calibration"])["fixed"]
    for axis, column in ("x", "probability"), ("y", "up"):
        assert drawn[axis] == close(ranked[column].to_numpy().reshape(10, -1).mean(axis=1))


@pytest.mark.parametrize("scored", [0, 1, 2, 11, 40])
@pytest.mark.parametrize("warmup_samples", [2, 320])
def test_the_first_few_bars_can_be_charted(scored, warmup_samples):
    plan = Plan(experiment={"warmup_samples": warmup_samples})
    _, charts = charted(market(plan.experiment.warmup_bars + scored), plan)
    assert ("online vs fixed" in charts) == (scored > 0)


def test_a_market_that_never_moves_has_no_comparison_with_the_coin():
    bars = market(600)
    for price in ("open", "high", "low", "close"):
        bars[price] = 100
    _, charts = charted(bars)
    assert "online vs fixed" in charts
    assert not [title for title in charts if "coin" in title]
