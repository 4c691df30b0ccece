import io
import json
from pathlib import Path

import polars as pl
import pytest

from paperpace.errors import FatalError, InputError
from paperpace.journal.writer import writing
from parts.journal import STREAM, command, session, sql
from parts.markets import csv_text, market, replayed

BARS = market(400)
OTHER = STREAM._replace(symbol="../[b]/USDT")
ETH = ("--symbol", "ETH/USDT")


@pytest.fixture
async def stopped(tmp_path, monkeypatch):
    """A journal in the default folder."""
    monkeypatch.chdir(tmp_path)
    await session(tmp_path / "data", BARS[:399], BARS[399:])
    await session(tmp_path / "data", BARS[:10], stream=OTHER)
    return tmp_path / "data"


@pytest.fixture
def data(stopped):
    """The same, held by a daemon."""
    with writing(stopped):
        yield stopped


def test_an_export_has_every_bar_and_replays_to_the_same_results(data):
    printed = command("export", *ETH)
    command("export", *ETH, "-o", "out.parquet")
    Path("out.csv").write_text(printed)

    table, expected = pl.read_parquet("out.parquet"), replayed(BARS)
    assert table.equals(pl.read_csv(io.StringIO(printed), schema=table.schema))
    assert table[:, :6].rows() == BARS.tolist()
    assert table["gated_probability"].null_count() == 326
    assert table["online_live"][-2:].to_list() == [False, True]
    assert table["online_net_log_return"][-1] == expected["strategies"]["online"]["net_log_return"]
    assert json.loads(command("replay", "out.csv", "--json")) == expected


@pytest.mark.parametrize("name", ["out.csv", "out.parquet"])
@pytest.mark.parametrize("flags", [[], ["--trades"]])
def test_an_export_replaces_an_export_and_anything_else_only_by_force(data, name, flags):
    bars = csv_text(BARS).replace("volume", "volume,turnover")
    Path(name).write_text(bars)
    with pytest.raises(InputError, match="--force"):
        command("export", *ETH, *flags, "-o", name)
    assert Path(name).read_text() == bars

    command("export", *ETH, *flags, "-o", name, "--force")
    first = Path(name).read_bytes()
    command("export", *ETH, *flags, "-o", name)
    assert Path(name).read_bytes() == first != bars.encode()


@pytest.mark.parametrize("name", ["out.csv", "out.parquet"])
def test_neither_trades_nor_a_replay_replace_an_export_of_live_forecasts(data, name):
    Path("bars.csv").write_text(csv_text(BARS))
    for _ in range(2):
        command("replay", "bars.csv", "-o", name)
    command("export", *ETH, "-o", name)
    exported = Path(name).read_bytes()
    for other in (["export", *ETH, "--trades"], ["replay", "bars.csv"]):
        with pytest.raises(InputError, match="--force"):
            command(*other, "-o", name)
    assert Path(name).read_bytes() == exported


def test_all_streams_get_a_file_each_inside_the_folder(data):
    command("export", "--all", "-o", "out")
    command("export", "--all", "-o", "out/a.parquet", *ETH)
    command("report", "--all", "-o", "out")

    names = ["binance-----b--USDT-1m", "binance-ETH-USDT-1m"]
    assert {path.name for path in Path("out").iterdir()} == {
        *(name + suffix for name in names for suffix in (".csv", ".html")),
        "a-binance-ETH-USDT-1m.parquet",
    }
    assert [len(pl.read_csv(f"out/{name}.csv")) for name in names] == [10, 400]


@pytest.mark.parametrize(
    ("change", "found"),
    [
        ("UPDATE bars SET volume = 1 WHERE time = {time}", "fixed forecast"),
        ("UPDATE forecasts SET probability = 0.5 WHERE (record, time) = (3, {time})", "rolling"),
        ("UPDATE checkpoints SET summary = json_set(summary, '$.up', 1)", "up is recorded as 1"),
    ],
)
def test_verify_finds_any_change(data, change, found):
    assert "400 bars give the recorded results" in command("verify")
    sql(data, change.format(time=BARS["time"][350]))
    with pytest.raises(FatalError, match="streams differ") as failure:
        command("verify")
    assert found in failure.value.stdout.splitlines()[0]


async def test_a_backup_is_a_data_folder_and_overwrites_none(data, tmp_path):
    command("backup", "copy")
    for taken in ("copy", "data"):
        with pytest.raises(InputError, match="already holds a journal"):
            command("backup", taken)

    summary = await session(tmp_path / "copy", market(401)[400:])

    assert (summary.bars, summary.live["online"].scored) == (401, 2)


async def test_a_reset_stream_begins_anew_and_its_old_records_stay_readable(stopped):
    first, other = command("export", *ETH), command("export", "--symbol", OTHER.symbol)
    assert "--set-aside 1" in command("reset", *ETH)

    summary = await session(stopped, market(330, seed=1))
    second = command("export", *ETH)
    assert "--set-aside 2" in command("reset", *ETH)

    assert (summary.bars, summary.live["online"].scored) == (330, 0)
    assert [command("export", "--set-aside", number) for number in "12"] == [first, second]
    assert command("export") == other
    assert "400 bars give the recorded results" in command("verify", "--set-aside", "1")


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["export"], r"2 streams match \(binance ETH/USDT 1m, .* --all"),
        (["export", *ETH, "-o", "a.xlsx"], "must end in .csv or .parquet"),
        (["export", "--set-aside", "1"], "has nothing set aside as 1"),
        (["verify", "--symbol", "ETH"], "unknown symbol 'ETH'; choose from: .*ETH/USDT"),
        (["report", "--data-dir", "none"], "there is no journal in none"),
        (["reset"], "2 streams match"),
        (["reset", *ETH], "a daemon is running on data; stop it"),
    ],
)
def test_bad_input_is_explained(data, arguments, message):
    with pytest.raises(InputError, match=message):
        command(*arguments)
