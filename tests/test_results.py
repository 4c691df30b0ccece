from dataclasses import replace

import polars as pl
import pytest

from paperpace.bar_files import Series
from paperpace.research.replay import replay
from paperpace.research.spool import Spool
from paperpace_strategies.features.bars import slices
from paperpace_strategies.plan.plan import Plan
from parts.markets import MINUTE, market, rough_market


def test_each_row_has_the_totals_of_a_replay_that_ends_there():
    bars = rough_market(20_000)
    frame = replay(Series(bars, MINUTE), Plan()).frame()

    for end in (340, 8600, 20_000):
        summary = replay(Series(bars[:end], MINUTE), Plan()).summary
        for name, expected in summary.strategies.items():
            rows = frame.filter(pl.col("time") <= summary.last_bar, strategy=name)
            row = rows.row(-1, named=True)
            assert (len(rows), rows["up"].sum()) == (summary.scored, summary.up)
            assert rows["log_loss"].mean() == pytest.approx(expected.log_loss)
            assert row["net_log_return"] == expected.net_log_return
            assert row["turnover"] == expected.turnover
            assert row["vs_coin_low"] == expected.vs_coin.low
            assert row["vs_fixed_high"] == (expected.vs_fixed and expected.vs_fixed.high)
    assert not frame["live"].any()


@pytest.mark.parametrize("count", [10, 326])
def test_with_nothing_scored_the_frame_has_columns_and_no_rows(count):
    frame = replay(Series(market(count), MINUTE), Plan()).frame()
    assert (len(frame), frame.columns[:2]) == (0, ["time", "strategy"])


def test_forecasts_on_the_disk_give_the_same_frame_as_those_in_memory():
    run = replay(Series(rough_market(70_000), MINUTE), Plan(experiment={"strategies": ["online"]}))
    spools = {name: Spool(len(own)) for name, own in run.forecasts.items()}
    for name, spool in spools.items():
        for piece in slices(len(run.forecasts[name])):
            spool[piece] = run.forecasts[name][piece]

    frame = replace(run, forecasts=spools).frame()

    assert frame.equals(run.frame())
    assert frame["net_log_return"][-1] == run.summary.strategies["fixed"].net_log_return
