"""A journal that cannot be used is named, and left as it was."""

import random

import pytest

from paperpace.errors import FatalError
from paperpace.journal.reader import Reader
from paperpace.journal.writer import writing
from paperpace.live.recorder import Recorder
from paperpace.research.verify import difference
from paperpace_strategies.plan.plan import Plan
from parts.journal import STREAM, entry, session, sql, stored_run
from parts.markets import market

BARS = market(3000)


@pytest.fixture
async def file(tmp_path):
    await session(tmp_path, BARS[:400])
    return tmp_path / "journal.sqlite"


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda file: file.write_bytes(b"not a database\n" * 99), "is damaged"),
        (lambda file: file.write_bytes(file.read_bytes()[:20_000]), "is damaged"),
        (
            lambda file: file.write_bytes(file.read_bytes().replace(b"TABLE", b"\xffABLE")),
            "damaged",
        ),
        (lambda file: sql(file.parent, "PRAGMA user_version = 99"), "newer paperpace"),
        (lambda file: sql(file.parent, "PRAGMA application_id = 0"), "another program's"),
    ],
)
async def test_an_unusable_file_is_refused_and_unchanged(file, spoil, message):
    spoil(file)
    before = file.read_bytes()
    with pytest.raises(FatalError, match=message):
        await session(file.parent, BARS[400:])
    with pytest.raises(FatalError, match=message):
        stored_run(file.parent)
    assert file.read_bytes() == before


@pytest.mark.parametrize("table", ["bars", "forecasts"])
async def test_missing_rows_are_damage_and_not_a_reason_to_start_again(file, table):
    sql(file.parent, f"DELETE FROM {table} WHERE time = {BARS['time'][350]}")
    with pytest.raises(FatalError, match="is damaged"):
        stored_run(file.parent).frame()
    with pytest.raises(FatalError, match="is damaged"):
        await session(file.parent, plan=Plan(experiment={"cost_bps": 1}))


async def test_random_damage_gives_no_other_error(file):
    sound, dice, noticed = file.read_bytes(), random.Random(0), 0
    for _ in range(40):
        start = dice.randrange(len(sound))
        file.write_bytes(sound[:start] + dice.randbytes(64) + sound[start + 64 :])
        try:
            Reader(file.parent).database.check_integrity()
            noticed += bool(difference(stored_run(file.parent)))
        except FatalError:
            noticed += 1
        try:
            await session(file.parent, BARS[400:410])
        except FatalError as error:
            assert "journal.sqlite" in str(error)  # noqa: PT017
        for log in file.parent.glob("journal.sqlite-*"):
            log.unlink()
    assert noticed > 8  # The rest fell on free space, or on states that can be rebuilt.


def test_a_second_daemon_is_kept_out_until_the_first_has_gone(tmp_path):
    with writing(tmp_path), pytest.raises(FatalError, match="another paperpace is running"):
        writing(tmp_path).__enter__()
    with writing(tmp_path):
        assert Reader(tmp_path).summaries() == []


def test_a_file_in_the_folders_place_is_named(file):
    with pytest.raises(FatalError, match=r"journal\.sqlite: File exists"):
        writing(file).__enter__()


async def test_an_entry_that_does_not_fit_leaves_no_trace_and_is_stored_later(file):
    def limit_pages(count):
        with writer.database.transaction() as connection:
            connection.execute(f"PRAGMA max_page_count = {count}")

    with writing(file.parent) as writer:
        recorder = Recorder(writer.database, STREAM, Plan())
        recorder.resume()
        writer.add(entry(recorder, BARS[400:]))
        limit_pages(file.stat().st_size // 4096 + 50)  # Room for the bars, but not the forecasts.
        with pytest.raises(FatalError, match="the disk is full"):
            await writer.commit()
        assert len(stored_run(file.parent).bars) == 400

        limit_pages(1 << 20)
        await writer.commit()

    run = stored_run(file.parent)
    assert (len(run.bars), difference(run)) == (3000, None)
