import os
import shutil
from pathlib import Path

import pytest

from paperpace.cli.trainers import trainers
from paperpace.errors import InputError
from paperpace.files import Destination

JOURNAL = Path(__file__).parent / "journal" / "format-1.sqlite"


def write(destination, content=b"new"):
    with destination.writing() as file:
        file.write(content)


def test_what_exists_is_replaced_only_by_force_and_keeps_its_mode(tmp_path):
    path = tmp_path / "mine.csv"
    path.write_text("old")
    path.chmod(0o600)
    with pytest.raises(InputError, match=r"it exists.*--force"):
        Destination(path)
    write(Destination(path, force=True))
    assert (path.read_text(), path.stat().st_mode & 0o777) == ("new", 0o600)


def test_an_empty_file_may_be_filled(tmp_path):
    (tmp_path / "made-by-mktemp").touch()
    write(Destination(tmp_path / "made-by-mktemp"))
    assert (tmp_path / "made-by-mktemp").read_text() == "new"


def test_a_file_that_appears_during_the_work_is_kept(tmp_path):
    destination = Destination(tmp_path / "out.csv")
    (tmp_path / "out.csv").write_text("theirs")
    with pytest.raises(InputError, match="it exists"):
        write(destination)
    assert [path.read_text() for path in tmp_path.iterdir()] == ["theirs"]


@pytest.mark.parametrize("link", [os.symlink, os.link])
def test_an_input_is_never_replaced_even_through_a_link(tmp_path, link):
    (tmp_path / "bars.csv").write_text("old")
    link(tmp_path / "bars.csv", tmp_path / "link.csv")
    with pytest.raises(InputError, match="one of the inputs"):
        Destination(tmp_path / "link.csv", [None, tmp_path / "bars.csv"], force=True)


@pytest.mark.parametrize(
    "name",
    ["journal.sqlite", "journal.sqlite-wal", "journal.lock", "copy.csv", "copy.csv-shm", "link"],
)
def test_no_part_of_a_journal_is_ever_written(tmp_path, name):
    shutil.copy(JOURNAL, tmp_path / "copy.csv")
    (tmp_path / "link").symlink_to("journal.sqlite-shm")
    with pytest.raises(InputError, match="belongs to a journal"):
        Destination(tmp_path / name, force=True)


@pytest.mark.parametrize(
    ("name", "cause"),
    [(".", "not a regular file"), ("loop", "not a regular file"), ("a/b.csv", "no folder")],
)
def test_a_place_that_cannot_hold_a_file_is_refused(tmp_path, name, cause):
    (tmp_path / "loop").symlink_to("loop")
    with pytest.raises(InputError, match=cause):
        Destination(tmp_path / name, force=True)


def test_a_failed_write_leaves_the_old_file_and_no_draft(tmp_path, monkeypatch):
    def fail(_):
        raise OSError(28, "No space left on device")

    (tmp_path / "bars.csv").write_text("old")
    monkeypatch.setattr(os, "fsync", fail)
    with pytest.raises(InputError, match="No space left"):
        write(Destination(tmp_path / "bars.csv", force=True))
    assert [path.read_text() for path in tmp_path.iterdir()] == ["old"]


def test_a_report_replaces_a_report_and_nothing_else(tmp_path):
    page = tmp_path / "page.html"
    page.write_text("<!doctype html><title>Mine</title><p>On · paperpace</title>")
    with pytest.raises(InputError, match="it exists"):
        trainers(draws=1, report=page)
    with pytest.raises(InputError, match=r"must end in \.html"):
        trainers(draws=1, report=tmp_path / "bars.csv")
    trainers(draws=1, report=page, force=True)
    first = page.read_text()
    trainers(draws=1, seed=1, report=page)
    assert page.read_text() != first
