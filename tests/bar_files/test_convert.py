import gzip
import json
import os

import numpy as np
import pytest

from paperpace.bar_files import check_output, read_series, write_bars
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


def test_an_input_is_never_overwritten_even_through_a_link(tmp_path):
    original = csv_text(market(9)[::-1])
    (tmp_path / "bars.csv").write_text(original)
    (tmp_path / "link.csv").symlink_to("bars.csv")
    result = paperpace("convert", tmp_path / "bars.csv", "-o", tmp_path / "link.csv")
    assert (result.returncode, (tmp_path / "bars.csv").read_text()) == (2, original)


def test_csv_is_not_written_under_the_name_of_another_kind(tmp_path):
    with pytest.raises(InputError, match="written to a CSV file"):
        check_output(tmp_path / "bars.JSON.gz", [])


def test_written_bars_read_back_to_the_bit(tmp_path):
    bars = rough_market(500)
    bars["volume"] /= 3e9
    write_bars(tmp_path / "bars.csv.gz", bars)
    assert gzip.decompress((tmp_path / "bars.csv.gz").read_bytes()).startswith(b"time,open")
    assert read_series([tmp_path / "bars.csv.gz"], 1).bars.tolist() == bars.tolist()


def test_a_failed_write_leaves_the_old_file_and_no_draft(tmp_path, monkeypatch):
    def fail(_):
        raise OSError(28, "No space left on device")

    (tmp_path / "bars.csv").write_text("old")
    monkeypatch.setattr(os, "fsync", fail)
    with pytest.raises(InputError, match="No space left"):
        write_bars(tmp_path / "bars.csv", market(9))
    assert [path.read_text() for path in tmp_path.iterdir()] == ["old"]
