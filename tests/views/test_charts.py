"""What the charts show is what the engine found."""

from itertools import pairwise

import numpy as np
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from paperpace.bar_files import Series
from paperpace.research.replay import replay
from paperpace.times import DAY
from paperpace.views.charts import digest, phases
from paperpace.views.charts.rows import LAST_BARS, charted_rows
from paperpace.views.charts.timelines import weights
from paperpace.views.html.markup import join
from paperpace.views.html.parts import chart_parts
from paperpace.views.wording import percent
from paperpace_strategies.plan.plan import Plan
from parts.figures import cells, figures, heat_maps
from parts.markets import MINUTE, market, rough_market

WARM_UP = 326


def charted(bars, plan=None):
    run = replay(Series(bars, MINUTE), plan or Plan())
    return run, join(*chart_parts(run).values(), weights(run))


@pytest.fixture(scope="module", params=[40_000, 1500], ids=["every bar", "some bars"])
def rough(request):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(digest, "_MOST_ROWS", request.param)
        return charted(rough_market(20_000))


@pytest.mark.parametrize("name", ["online", "auto"])
def test_every_point_is_the_exported_value_of_its_bar(rough, name):
    run, markup = rough
    moved = pl.Series((run.bars["close"] != run.bars["open"])[WARM_UP:])
    count, loss = moved.cum_sum(), pl.col("log_loss") * moved
    frame, charts = run.frame(name), figures(markup)
    expected = {
        "Equity after costs": pl.col("net_log_return"),
        "Equity before costs": pl.col("gross_log_return"),
        "Turnover": pl.col("turnover"),
        "Drift": pl.col("parameter_drift"),
        "Against a coin": pl.col("vs_coin_advantage") * count,
        "Against the frozen twin": pl.col("vs_fixed_advantage") * pl.int_range(1, pl.len() + 1),
        "Rolling log loss": loss.rolling_sum(1000) / moved.cast(int).rolling_sum(1000),
    }
    for title, column in expected.items():
        chart = charts[title]
        rows = np.searchsorted(frame["time"], chart["xs"])
        step = 10.0 ** -(chart["y"]["digits"] + chart["y"]["log"])
        assert frame["time"][rows].to_list() == chart["xs"].tolist()
        true = frame.select(column).to_series().to_numpy()[rows]
        np.testing.assert_allclose(chart["lines"][name]["values"], true, 0, 0.51 * step, title)

    skill = run.summary.strategies[name].vs_coin
    margin = charts["Against a coin"]["lines"][name]["margins"][-1]
    assert margin == pytest.approx((skill.high - skill.advantage) * count[-1], abs=0.06)


def test_charts_know_the_longest_gap_between_two_points(rough):
    run, markup = rough
    chart, times = figures(markup)["Price"], run.bars["time"]
    between = (times[(times >= a) & (times <= b)] for a, b in pairwise(chart["xs"][:500]))
    assert chart["gaps"][1:500].tolist() == [np.diff(t).max() // MINUTE - 1 for t in between]


def test_the_weights_end_at_the_summarys(rough):
    run, markup = rough
    ends = [line["values"][-1] for line in figures(markup)["Weights over time"]["lines"].values()]
    weights = [memory.weight for memory in run.summary.strategies["auto"].pace.memories]
    assert ends == pytest.approx(weights, abs=0.0006)


def test_recent_returns_are_those_of_the_last_day_and_week(rough):
    run, markup = rough
    frame = run.frame("online")
    for heading, span in ("Last day", DAY), ("Last week", 7 * DAY):
        net = frame.filter(pl.col("time") <= frame["time"][-1] - span)["net_log_return"]
        assert cells(markup)["online", heading] == percent(frame["net_log_return"][-1] - net[-1])


def test_phases_and_calibration_count_only_the_bars_that_moved(rough):
    run, markup = rough
    third = phases.thirds(phases.conditions(run.bars["close"])["volatility"][WARM_UP:]).of_bar
    moved = (run.bars["close"] != run.bars["open"])[WARM_UP:]
    frame = run.frame("online").with_columns(third=third).filter(moved)

    by_volatility = heat_maps(markup)["Skill by volatility"]
    for number, name in enumerate(phases.THIRDS):
        skill = np.log(2) - frame.filter(third=number)["log_loss"].mean()
        assert by_volatility[name, "online"] == pytest.approx(skill, abs=0.00006)

    chart = figures(markup)["Calibration"]
    rose = frame.filter(pl.col("probability").is_between(0.49, 0.51))["up"].mean()
    at_a_half = chart["lines"]["online"]["values"][np.isclose(chart["xs"], 0.5)]
    assert at_a_half == pytest.approx([rose], abs=0.0006)


@given(st.integers(1, 30_000), st.integers(1, 5000), st.integers(0, 99))
def test_few_bars_are_charted_but_always_the_last_and_the_ends_of_a_long_gap(count, most, seed):
    steps = np.random.default_rng(seed).choice([1, 2, 7], count)
    steps[(after := count // 3)] = 1_000_000

    rows = charted_rows(MINUTE * steps.cumsum(), most)

    assert len(rows) <= most + LAST_BARS + 2004
    assert (np.diff(rows) > 0).all()
    assert {0, max(after - 1, 0), after, *range(count)[-LAST_BARS:]} <= {*rows}
    assert count > most or len(rows) == count


@pytest.mark.parametrize("scored", [1, 2, 11, 40])
@pytest.mark.parametrize("warmup_samples", [2, 320])
def test_the_first_few_bars_give_no_empty_chart(scored, warmup_samples):
    plan = Plan(experiment={"warmup_samples": warmup_samples})
    charts = figures(charted(market(plan.experiment.warmup_bars + scored), plan)[1])
    assert ("Equity after costs" in charts) == (scored > 1)
    assert ("Rolling log loss" in charts) == (scored > 10)


def test_a_market_that_never_moves_has_no_comparison_with_the_coin():
    bars = market(600)
    for price in ("open", "high", "low", "close"):
        bars[price] = 100
    charts = figures(charted(bars)[1])
    assert "Against the frozen twin" in charts
    assert not {"Against a coin", "Rolling log loss", "Calibration"} & {*charts}
