import re
import subprocess
import sys
from datetime import UTC, datetime
from pathlib import Path

import numpy as np
import pandas as pd
import polars as pl
import pytest
from sklearn.linear_model import LogisticRegression

import paperpace
from paperpace_strategies.plan.plan import Plan
from parts.browser import drawn, visiting
from parts.journal import session
from parts.markets import csv_text, market, replayed

BARS = market(600)
DOCS = Path(__file__).parents[2] / "docs"


@pytest.fixture
def file(tmp_path):
    (tmp_path / "bars.csv").write_text(csv_text(BARS[::-1]))
    return tmp_path / "bars.csv"


def test_importing_it_loads_nothing_heavy():
    code = "import sys, paperpace; print({'numpy', 'polars', 'numba', 'ccxt'} & {*sys.modules})"
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "set()\n"


def test_a_file_and_its_frame_replay_alike(file):
    frame = paperpace.read_bars(str(file))
    assert frame.rows() == BARS.tolist()
    own = frame.select(pl.from_epoch("time", "ms").alias("Date"), pl.exclude("time")).reverse()

    expected = replayed(BARS, plan=Plan(experiment={"cost_bps": 1}))
    for bars in (file, frame, own):
        assert paperpace.replay(bars, cost_bps=1).summary.model_dump(mode="json") == expected


def test_a_sweep_has_a_row_for_each_strategy_in_each_cell(file):
    frame = paperpace.sweep(file, grid={"window": range(50, 53)}, add=["bayes"]).frame()
    single = paperpace.replay(file, window=51, add=["bayes"]).summary.strategies

    assert len(frame) == 3 * len(single)
    row = frame.filter(window=51, strategy="rolling").row(0, named=True)
    assert row["vs_fixed_advantage"] == single["rolling"].vs_fixed.advantage


def test_mistakes_raise_with_their_cause(file):
    with pytest.raises(paperpace.InputError, match=r"nearest: experiment\.window"):
        paperpace.replay(file, windw=9)
    with pytest.raises(paperpace.InputError, match=r"the data frame: .*'close'"):
        paperpace.sweep(pl.DataFrame(BARS).drop("close"))
    with pytest.raises(TypeError, match=r"not builtins\.dict; replay and sweep also take a pandas"):
        paperpace.replay({"open": [1]})
    with pytest.raises(TypeError, match=r"pass frame\.collect"):
        paperpace.replay(pl.LazyFrame(BARS))
    with pytest.raises(paperpace.InputError, match="unknown strategy 'onlin'; choose from: online"):
        paperpace.replay(file).frame("onlin")
    assert not hasattr(paperpace, "replai")


async def test_the_documented_examples_run(file, monkeypatch):
    monkeypatch.chdir(file.parent)
    await session(file.parent / "data", BARS)
    names = {}
    for example in re.findall(
        r"```python\n(.*?)```", (DOCS / "guides/python.md").read_text(), re.DOTALL
    ):
        exec(example, names)
    assert names["run"].summary.bars == len(BARS)
    assert names["found"].overall.across_settings.runs == 6
    assert names["live"].summary.symbol == "ETH/USDT"


@pytest.mark.parametrize("zone", [None, "UTC", "America/New_York"])
def test_a_pandas_frame_is_taken_as_it_is(zone):
    times = pd.to_datetime(BARS["time"], unit="ms", utc=True).tz_convert(zone)
    frame = pd.DataFrame(BARS, index=times).drop(columns="time").rename(columns=str.title)
    since, until = times[400], datetime.fromtimestamp(BARS["time"][550] / 1000, UTC)

    summary = paperpace.replay(frame, since=since, until=until).summary
    assert summary.model_dump(mode="json") == replayed(BARS[400 - 326 : 550])
    found = paperpace.sweep(frame, grid={"window": np.array([240])}, since=since, until=until)
    assert found.markets[0].cells[0].summary == summary


def test_columns_are_named_and_what_is_not_used_is_said():
    frame = pd.DataFrame(BARS).rename(columns={"close": "z"}).assign(mood=1.0)
    with pytest.warns(UserWarning, match="mood"):
        run = paperpace.replay(frame, columns={"close": "z"}, timeframe="2m", warmup_samples=50)
    assert run.summary.period == 120_000
    assert set(run.bars["close"]) < set(BARS["close"])


def test_classes_functions_and_columns_are_taken_as_objects():
    frame = pd.DataFrame(BARS).assign(same=BARS["close"] / BARS["open"])
    tables = {
        "feature": {
            "body2": {"function": lambda bars: bars["close"][-1] / bars["open"][-1]},
            "same": {"column": "same"},
        },
        "strategy": {
            "called": {"model": LogisticRegression, "policy": "fixed", "features": ["body2"]},
            "read": {"model": LogisticRegression(), "policy": "fixed", "features": ["same"]},
        },
        "strategies": ["called", "read"],
    }
    called, read = paperpace.replay(frame, **tables).summary.strategies.values()
    assert (called.error, called.scored, called.log_loss) == (None, 274, read.log_loss)

    found = paperpace.sweep(frame[:340], grid={"called.arguments.C": [1e-4, 1]}, **tables)
    assert found.frame().filter(strategy="called")["log_loss"].n_unique() == 2


async def test_a_journal_gives_the_run_that_a_replay_gives(tmp_path):
    with pytest.raises(paperpace.InputError, match="there is no journal"):
        paperpace.open_journal(tmp_path)
    await session(tmp_path, BARS[:500])
    journal = paperpace.open_journal(str(tmp_path))
    await session(tmp_path, BARS[500:])

    assert [summary.bars for summary in journal.summaries()] == [600]
    run, expected = journal.run("ETH/USDT"), paperpace.replay(pl.DataFrame(BARS))
    assert isinstance(run, paperpace.Run)
    assert run.frame().drop("live").equals(expected.frame().drop("live"))


async def test_a_notebook_shows_a_run_and_a_sweep_as_their_reports(file):
    run, found = paperpace.replay(file), paperpace.sweep(file, grid={"window": 60})
    page = file.with_suffix(".html")
    page.write_text(f"<meta charset=utf-8>{run._repr_html_()}{found._repr_html_()}", "utf-8")

    async with visiting(page.as_uri()) as notebook:
        first, second = (notebook.frame_locator("iframe").nth(n) for n in (0, 1))
        assert await drawn(first)
        assert await first.locator("h1").text_content() in run.summary.conclusion
        assert await second.locator("h1").text_content() == "No clear answer, in every run"
        assert await notebook.locator("h1").count() == 0


def test_results_show_as_one_line_and_a_grid_takes_a_single_value():
    bars = pl.DataFrame(BARS)
    assert repr(paperpace.sweep(bars, grid={"window": 60})) == "<Sweep of frame 1; cells: 1>"
    assert repr(paperpace.replay(bars)).startswith(f"<Run of {len(BARS) - 326:,} scored bars: ")


def test_an_added_strategy_leaves_the_twins_free_to_follow_the_grid():
    net = {"net": {"model": "mlp", "hidden_units": 4}}
    grid = {"hidden_units": [2, 4]}
    found = paperpace.sweep(pl.DataFrame(BARS), grid=grid, strategy=net, add="bayes")
    twins = [cell.summary.strategies["net"].twin for cell in found.markets[0].cells]
    assert twins == ["net_fixed", "mlp_fixed"]
