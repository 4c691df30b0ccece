import json
import re
import subprocess
import sys

import pytest
import typer.main
from typer.testing import CliRunner

from paperpace.cli import app
from parts.machine import shared
from parts.markets import csv_text, market, replayed
from parts.process import paperpace


def test_help_loads_none_of_the_heavy_libraries():
    command = [sys.executable, "-X", "importtime", "-m", "paperpace", "--help"]
    result = subprocess.run(command, capture_output=True, text=True, check=True)
    imported = {line.rpartition("|")[2].strip() for line in result.stderr.splitlines()}
    assert imported & {"typer", "ccxt", "numba", "numpy", "polars"} == {"typer"}


@pytest.mark.parametrize("command", ["", *typer.main.get_command(app).commands])
def test_help_shows_no_python_types(command):
    text = CliRunner().invoke(app, [*command.split(), "--help"]).stdout
    assert "--help" in text
    assert not re.findall(r"<\S+>", text)


def test_an_ascii_terminal_gets_the_table_in_ascii(tmp_path, monkeypatch):
    (tmp_path / "é.csv").write_text(csv_text(market(400)))
    monkeypatch.setenv("PYTHONIOENCODING", "ascii")
    result = paperpace("replay", tmp_path / "é.csv")
    assert (result.returncode, result.stdout.isascii()) == (0, True)
    assert result.stdout.startswith(r"\u00e9.csv")


def test_the_table_gives_the_conclusion_and_each_strategy(tmp_path):
    (tmp_path / "bars.csv").write_text(csv_text(market(40_000)))

    lines = paperpace("replay", tmp_path / "bars.csv").stdout.splitlines()

    summary = replayed(market(40_000))
    for name, strategy in summary["strategies"].items():
        rows = " ".join(line for line in lines if line.startswith(f"{name}  "))
        assert (f"{strategy['vs_coin']['advantage']:+.4f}" in rows) == strategy["asked"]
    assert summary["conclusion"] in " ".join(line.strip() for line in lines)
    assert lines[0] == "bars.csv: 1m bars"


def test_a_file_of_only_the_warm_up_gives_nulls_in_strict_json(tmp_path):
    (tmp_path / "bars.csv").write_text(csv_text(market(326)))
    result = paperpace("replay", tmp_path / "bars.csv", "--json")
    summary = json.loads(result.stdout, parse_constant=pytest.fail)
    assert (summary["scored"], summary["strategies"]["fixed"]["log_loss"]) == (0, None)


@pytest.mark.parametrize("command", ["replay", "demo"])
def test_too_few_bars_get_one_line_and_status_two(tmp_path, command):
    (tmp_path / "bars.csv").write_text(csv_text(market(325)))
    result = paperpace(command, tmp_path / "bars.csv")
    (line,) = result.stderr.splitlines()
    assert (result.returncode, result.stdout) == (2, "")
    assert "too few bars: found 325, need 326" in line


@pytest.mark.parametrize(
    ("name", "bars", "has_gaps"),
    [("btc-usdc-1m-gaps", 56_716, True), ("bifi-usdt-5m-zero-volume", 71_768, False)],
)
def test_real_thin_markets_replay(name, bars, has_gaps):
    summary = json.loads(paperpace("replay", shared(f"data/series/{name}.csv.gz"), "--json").stdout)
    assert (summary["bars"], summary["gaps"] > 0) == (bars, has_gaps)
    assert all(0.3 < strategy["log_loss"] < 1 for strategy in summary["strategies"].values())
