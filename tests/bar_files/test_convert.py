import gzip
import json

import numpy as np
import pytest

from paperpace.bar_files import BarFile, read_series
from paperpace.errors import InputError
from parts.markets import csv_text, market, rough_market
from parts.process import paperpace


def test_pieces_become_one_plain_file_and_gaps_are_reported(tmp_path):
    bars = np.delete(market(40), [5, 20, 21, 22])
    (tmp_path / "late.json").write_text(json.dumps(bars[10:].tolist()))
    (tmp_path / "early.csv").write_text(csv_text(bars[12::-1]))

    result = paperpace(
        "convert", tmp_path / "late.json", tmp_path / "early.csv", "-o", tmp_path / "out.csv"
    )

    assert (result.returncode, result.stdout) == (0, "")
    assert (tmp_path / "out.csv").read_text() == csv_text(bars)
    assert "36 bars of 1m" in result.stderr
    assert "4 missing (gaps: 2; the longest is 3 after 2023-11-14T22:33:00Z)" in result.stderr


@pytest.mark.parametrize("name", ["out.csv", "out.csv.gz"])
def test_earlier_output_is_replaced_only_if_no_bar_is_lost(tmp_path, name):
    bars, path = rough_market(40), tmp_path / name
    BarFile(path).write(bars[10:20])
    BarFile(path).write(bars[:30])
    with pytest.raises(InputError, match="it exists"):
        BarFile(path).write(bars[1:])
    assert read_series([path], 1).bars.tolist() == bars[:30].tolist()
    BarFile(path, force=True).write(bars[1:])
    assert read_series([path], 1).bars.tolist() == bars[1:].tolist()


@pytest.mark.parametrize("content", [b"[http]", b"\xff\0", b"time,open,high,low,close,volume,x\n"])
def test_another_file_is_refused_before_the_work(tmp_path, content):
    (tmp_path / "out.csv").write_bytes(content)
    with pytest.raises(InputError, match="it exists"):
        BarFile(tmp_path / "out.csv")


def test_csv_is_not_written_under_the_name_of_another_kind(tmp_path):
    with pytest.raises(InputError, match="written to a CSV file"):
        BarFile(tmp_path / "bars.JSON.gz")


def test_written_bars_read_back_to_the_bit(tmp_path):
    bars = rough_market(500)
    bars["volume"] /= 3e9
    BarFile(tmp_path / "bars.csv.gz").write(bars)
    assert gzip.decompress((tmp_path / "bars.csv.gz").read_bytes()).startswith(b"time,open")
    assert read_series([tmp_path / "bars.csv.gz"], 1).bars.tolist() == bars.tolist()
