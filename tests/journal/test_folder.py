"""The data folder deleted, moved or replaced under the daemon."""

import asyncio
import os
import shutil
import tempfile
from pathlib import Path

import pytest

from paperpace.clock import Clock
from paperpace.errors import FatalError
from paperpace.journal.reader import Reader
from paperpace.journal.writer import Note, writing
from paperpace.live.committer import Committer
from paperpace.status import Board
from parts.journal import session, stored_run
from parts.machine import until
from parts.markets import market

BARS = market(400)


@pytest.fixture
async def data(tmp_path):
    await session(tmp_path / "data", BARS)
    return tmp_path / "data"


async def note(writer, key):
    writer.add(Note(key, "kept"))
    await writer.commit()


def notes(folder):
    return {*Reader(folder).notes()}


@pytest.mark.parametrize(
    "accident",
    [
        shutil.rmtree,
        lambda data: data.rename(data.with_name("moved")),
        lambda data: [path.unlink() for path in data.iterdir()],
        *(
            lambda data, end=end: (data / f"journal.{end}").unlink()
            for end in ("sqlite", "sqlite-wal", "sqlite-shm", "lock")
        ),
    ],
)
async def test_what_is_deleted_is_written_again_before_a_commit_returns(data, accident, logs):
    with writing(data) as writer:
        await note(writer, "before")
        accident(data)
        await note(writer, "during")
        assert notes(data) == {"before", "during"}
        assert Reader(data).daemon_is_running()
        await note(writer, "after")
        shutil.copytree(data, data.with_name("as-if-killed"))

    for folder in (data, data.with_name("as-if-killed")):
        assert notes(folder) == {"before", "during", "after"}
        assert stored_run(folder).bars.tolist() == BARS.tolist()
    assert sum("written again" in line["event"] for line in logs) == 1


def test_a_stop_just_after_the_deletion_saves_the_journal_too(data):
    with writing(data):
        shutil.rmtree(data)
    assert len(stored_run(data).bars) == 400


async def test_the_journal_is_kept_until_the_folder_can_be_made_again(data):
    with writing(data) as writer:
        shutil.rmtree(data)
        data.write_text("in the way")
        with pytest.raises(FatalError, match="data"):
            await note(writer, "waiting")
        data.unlink()
        await writer.commit()
    assert (notes(data), len(stored_run(data).bars)) == ({"waiting"}, 400)


def test_at_a_stop_it_is_saved_elsewhere_if_the_folder_cannot_be_made(data, monkeypatch):
    monkeypatch.setattr(tempfile, "tempdir", str(data.parent))
    with pytest.raises(FatalError, match="is saved as") as failure, writing(data):  # noqa: PT012
        shutil.rmtree(data)
        data.write_text("in the way")
    assert len(stored_run(Path(str(failure.value).split()[-1]).parent).bars) == 400


@pytest.mark.parametrize("whole_folder", [True, False])
async def test_another_journal_in_its_place_is_left_alone_and_both_are_kept(data, whole_folder):
    other = data.with_name("other")
    await session(other, BARS[:50])
    with writing(data) as writer:
        await note(writer, "before")
        if whole_folder:
            shutil.rmtree(data)
            other.rename(data)
        else:
            (other / "journal.sqlite").replace(data / "journal.sqlite")
        with pytest.raises(FatalError, match=r"was replaced .* is in .*data/displaced"):
            await note(writer, "during")

    assert (notes(data), len(stored_run(data).bars)) == (set(), 50)
    assert notes(data / "displaced") == {"before", "during"}
    assert len(stored_run(data / "displaced").bars) == 400


async def test_a_second_daemon_that_has_taken_the_folder_is_not_disturbed(data):
    with writing(data) as first:
        shutil.rmtree(data)
        with writing(data) as second:
            with pytest.raises(FatalError, match="was replaced"):
                await note(first, "first")
            await note(second, "second")
    assert (notes(data), notes(data / "displaced")) == ({"second"}, {"first"})


async def test_a_write_by_another_program_is_reported_and_damage_stops_the_daemon(data, logs):
    file = data / "journal.sqlite"
    with writing(data) as writer:
        os.utime(file, (0, 0))
        await note(writer, "before")
        assert "another program has written" in logs[-1]["event"]

        file.write_bytes(file.read_bytes()[:20_000])
        with pytest.raises(FatalError, match="was overwritten while the daemon ran"):
            await note(writer, "during")


async def test_the_daemon_notices_a_deletion_between_bars(data):
    with writing(data) as writer:
        clock = Clock()
        clock.sleep = lambda _: asyncio.sleep(0.01)
        watching = asyncio.create_task(Committer(writer, Board(), clock).watch())
        data.rename(data.with_name("moved"))
        await until((data / "journal.sqlite").exists)
        watching.cancel()
        assert len(stored_run(data).bars) == 400
