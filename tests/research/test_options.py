"""`replay` and `sweep`, as users type them."""

import json
import subprocess
import sys

import numpy as np
import polars as pl
import pytest

from paperpace.errors import InputError
from paperpace.times import format_time
from paperpace_strategies.plan.plan import Plan
from parts.journal import command
from parts.markets import MINUTE, START, csv_text, market, replayed
from parts.process import paperpace

BARS = market(1200, start=START - START % (2 * MINUTE))
TALKER = """
import ctypes

print("imported")


class Talker:
    def __init__(self):
        ctypes.CDLL(None).puts(b"made")

    def predict_proba_one(self, x):
        return {True: 0.5}

    def learn_one(self, x, y):
        print("learning")
"""


@pytest.fixture
def file(tmp_path):
    (tmp_path / "bars.csv").write_text(csv_text(BARS))
    return tmp_path / "bars.csv"


def summary(name, *arguments):
    """A replay's, or that of a sweep's only cell."""
    grid = ["--grid", "epochs=6"] * (name == "sweep")
    found = json.loads(command(name, *arguments, *grid, "--json"), parse_constant=pytest.fail)
    return found["markets"][0]["cells"][0]["summary"] if grid else found


@pytest.mark.parametrize("name", ["replay", "sweep"])
def test_a_range_is_scored_after_a_warm_up_on_the_bars_before_it(name, file):
    since, until = (format_time(BARS["time"][row]) for row in (500, 900))
    expected = replayed(BARS[500 - 326 : 900])
    assert summary(name, file, "--since", since, "--until", until) == expected
    assert summary(name, file, "--since", "700m", "--until", "5h") == expected
    assert expected["scored"] == 400


@pytest.mark.parametrize("name", ["replay", "sweep"])
def test_columns_a_timeframe_and_settings_are_taken(name, file, monkeypatch):
    monkeypatch.setenv("PAPERPACE_EXPERIMENT__COST_BPS", "9")
    pl.DataFrame(BARS).rename({"close": "z"}).write_csv(file)
    joined = BARS[::2].copy()
    joined["close"], joined["volume"] = BARS["close"][1::2], joined["volume"] + BARS["volume"][1::2]
    joined["high"] = np.maximum(joined["high"], BARS["high"][1::2])
    joined["low"] = np.minimum(joined["low"], BARS["low"][1::2])
    changes = ["cost_bps=2", "strategies=mine,online", "mine.features=wide", "mine.l2=.5"]

    flags = ["--columns", "close=z", "--timeframe", "2m", *(f"--set={text}" for text in changes)]
    assert summary(name, file, *flags) == replayed(
        joined,
        2 * MINUTE,
        Plan(
            experiment={"cost_bps": 2, "strategies": ["mine", "online"]},
            strategy={"mine": {"features": ["wide"], "l2": 0.5}},
        ),
    )


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        ("--set cost_bps", "expected KEY=VALUE"),
        ("--set cost=1", "nearest: experiment.cost_bps"),
        ("--set cost_bps=lots", "cost_bps = 'lots'"),
        ("--set onlin.l2=1", "onlin"),
        ("--set strategies=online --set bayes.process_noise=0", "add it with --add bayes"),
        ("--set feature.x.column=volume", "no strategy uses"),
        ("--set fee_bps=1", "only the daemon's forward account reads it; on saved bars, set cost"),
        ("--set allow_short=false", "short_threshold=0"),
        ("--since yesterday", "expected a date"),
        ("--since 2040", "no bar is in that range"),
        ("--timeframe 0m", "--timeframe '0m'"),
        ("--timeframe 90s", "cannot be made"),
    ],
)
def test_a_bad_option_is_named(flags, message, file):
    with pytest.raises(InputError, match=message):
        command("replay", file, *flags.split())


def test_a_column_that_leaks_is_caught_in_every_output(file, tmp_path):
    leak = (pl.col("close") - pl.col("open")).shift(-1).sign().fill_null(0)
    pl.DataFrame(BARS).with_columns(next=leak).write_csv(file)
    flags = ("--set", "feature.next.column=next", "--set", "mine.features=next")

    assert summary("replay", file, *flags)["answer"] == "suspect"
    found = json.loads(command("sweep", file, *flags, "--grid", "l2=0", "--json"))
    assert found["overall"]["across_start_points"]["answers"] == {"suspect": 10}


def test_a_row_a_bar_is_written_and_replaces_only_its_own_kind(file, tmp_path):
    out, other = tmp_path / "rows.csv", tmp_path / "other.csv"
    other.write_text(csv_text(BARS))
    for _ in range(2):
        expected = summary("replay", file, "-o", out)
    rows = pl.read_csv(out, infer_schema_length=None)
    assert len(rows) == len(BARS)
    assert rows["online_net_log_return"][-1] == expected["strategies"]["online"]["net_log_return"]

    with pytest.raises(InputError, match="--force"):
        command("replay", file, "-o", other)
    assert other.read_text() == csv_text(BARS)
    command("replay", file, "-o", other, "--force")
    assert other.read_text() == out.read_text()


@pytest.mark.parametrize("name", ["replay", "sweep"])
def test_a_report_never_replaces_an_input(name, file):
    file = file.rename(file.with_suffix(".html"))
    with pytest.raises(InputError, match="input"):
        command(name, file, "--report", file, "--force")
    assert file.read_text() == csv_text(BARS)


def test_a_sweep_reports_the_good_files_and_names_the_bad_one(file, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "short.csv").write_text(csv_text(BARS[:100]))
    (tmp_path / "talker.py").write_text(TALKER)
    flags = (
        "--grid window=50,100,50 --set own.model=talker:Talker --json --report out.html --jobs 1"
    )
    result = paperpace("sweep", "short.csv", file, "--until", "800m", *flags.split())

    assert (result.returncode, "learning\n" in result.stderr) == (2, True)
    assert "paperpace: short.csv: " in result.stderr
    assert "Left out: short.csv" in (tmp_path / "out.html").read_text()
    cells = json.loads(result.stdout)["markets"][0]["cells"]
    assert [cell["settings"] for cell in cells] == [{"window": 50}, {"window": 100}]


def test_what_a_plug_in_prints_goes_to_stderr(file, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "talker.py").write_text(TALKER)
    result = paperpace("replay", file, "--set", "own.model=talker:Talker", "--json")

    assert json.loads(result.stdout)["strategies"]["own"]["scored"] == len(BARS) - 326
    assert {*result.stderr.split()} == {"imported", "made", "learning"}


def test_a_plain_replay_imports_nothing_that_it_does_not_need(file):
    arguments = [sys.executable, "-X", "importtime", "-m", "paperpace", "replay", file]
    imports = subprocess.run(arguments, capture_output=True, text=True, check=True).stderr
    loaded = {line.rpartition("|")[2].strip() for line in imports.splitlines()}
    assert loaded & {"numba", "polars", "ccxt", "aiohttp", "structlog", "scipy.linalg"} == {"numba"}
