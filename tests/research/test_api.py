import re
import subprocess
import sys
from pathlib import Path

import polars as pl
import pytest

import paperpace
from paperpace_strategies.plan.line_up import Plan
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
    with pytest.raises(paperpace.InputError, match="the data frame: no 'volume' column"):
        paperpace.sweep(pl.DataFrame(BARS).drop("volume"))
    with pytest.raises(TypeError, match=r"not builtins\.dict; replay and sweep also take a polars"):
        paperpace.replay({"open": [1]})
    with pytest.raises(TypeError, match="from_pandas"):  # It is told by name, without an import.
        paperpace.replay(type("DataFrame", (), {"__module__": "pandas.core.frame"})())
    with pytest.raises(TypeError, match=r"pass frame\.collect"):
        paperpace.replay(pl.LazyFrame(BARS))
    with pytest.raises(paperpace.InputError, match="unknown strategy 'onlin'; choose from: online"):
        paperpace.replay(file).frame("onlin")
    assert not hasattr(paperpace, "replai")


def test_the_documented_examples_run(file, monkeypatch):
    monkeypatch.chdir(file.parent)
    names = {}
    for example in re.findall(
        r"```python\n(.*?)```", (DOCS / "guides/python.md").read_text(), re.DOTALL
    ):
        exec(example, names)
    assert names["run"].summary.bars == len(BARS)
    assert names["found"].overall.across_settings.runs == 6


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
