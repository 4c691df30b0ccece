"""Upgrading a file of format 1 loses nothing, wherever it is cut short."""

import random
import shutil
import sqlite3
import stat
from contextlib import closing
from pathlib import Path

import numpy as np
import pytest

from paperpace.errors import FatalError
from paperpace.journal import writable
from paperpace.journal.database import connect
from paperpace.journal.formats import FORMAT_VERSION
from paperpace.journal.reader import Reader
from paperpace.journal.tables import Tables
from paperpace.journal.writer import writing
from paperpace.research.verify import difference
from paperpace.stream import Stream
from parts.journal import STREAM, sql, stored_run
from parts.markets import rough_market

RELEASED = Path(__file__).with_name("release-0.1.0") / "journal.sqlite"
STREAMS = [Stream("binance", "ETH/USDT", "1s"), STREAM]
SECRET = b"made-up-secret"


@pytest.fixture
def data(tmp_path):
    """What 0.1.0 wrote, a stream that is long enough for blocks, and a secret in a free page."""
    (data := tmp_path / "data").mkdir()
    shutil.copy(RELEASED, data)
    with closing(sqlite3.connect(data / "journal.sqlite")) as connection, connection:
        connection.execute("PRAGMA secure_delete = OFF")
        connection.execute("INSERT INTO streams VALUES (2, ?, ?, ?)", STREAM)
        bars = rough_market(900).tolist()
        connection.executemany("INSERT INTO bars VALUES (2, ?, ?, ?, ?, ?, ?)", bars)
        connection.execute("CREATE TABLE freed AS SELECT ?", [SECRET * 30_000])
        connection.execute("DROP TABLE freed")
    return data


def contents(folder):
    """Every bar, and the forecasts of every record, as bytes."""
    with Reader(folder).database.transaction() as connection:
        first, second = (Tables(connection, stream) for stream in STREAMS)
        records = connection.execute("SELECT id FROM records").fetchall()
        forecasts = np.concatenate([first.forecasts(id_, first.bars()) for (id_,) in records])
        assert len(forecasts) > 900
        return first.bars().tobytes(), second.bars().tobytes(), forecasts.tobytes()


def files(folder):
    return {
        str(path.relative_to(folder)): path.read_bytes()
        for path in folder.rglob("*")
        if path.is_file()
    }


def upgrade(folder):
    with writing(folder):
        pass


def on_connecting(monkeypatch, prepare):
    def prepared(*arguments):
        prepare(connection := connect(*arguments))
        return connection

    monkeypatch.setattr(writable, "connect", prepared)


def test_it_keeps_every_row_and_gives_the_schema_of_a_new_file(data, tmp_path):
    before, schema = contents(data), "SELECT name, sql FROM sqlite_master ORDER BY name"
    upgrade(data)
    upgrade(tmp_path / "new")

    assert contents(data) == contents(data / "backup-format-1") == before
    assert sql(data, schema) == sql(tmp_path / "new", schema)
    assert sql(data, "PRAGMA user_version") == [(FORMAT_VERSION,)]
    assert sql(data, "SELECT count(*) > 0 FROM bar_blocks") == [(True,)]
    assert sql(data / "backup-format-1", "PRAGMA user_version") == [(1,)]


def test_secrets_stay_only_in_the_backup_which_only_its_owner_can_read(data, monkeypatch):
    on_connecting(monkeypatch, lambda connection: connection.execute("PRAGMA secure_delete = OFF"))
    with writing(data):
        holders = [name for name, content in files(data).items() if SECRET in content]

    assert holders == ["backup-format-1/journal.sqlite"]
    for path in (data / holders[0], data / "backup-format-1"):
        assert not path.stat().st_mode & (stat.S_IRWXG | stat.S_IRWXO)


def test_an_error_that_quotes_a_secret_is_kept_without_it(data):
    error = "'$.strategies.keyed.error', '401 for made-up-secret-now'"
    sql(data, f"UPDATE checkpoints SET summary = json_set(summary, {error})")
    for _ in ("before the upgrade", "after it"):
        assert Reader(data).summary(STREAMS[0]).strategies["keyed"].error == "401 for (hidden)"
        upgrade(data)
    assert SECRET not in (data / "journal.sqlite").read_bytes()


def test_a_users_own_strategy_named_auto_keeps_its_model(tmp_path):
    shutil.copy(Path(__file__).with_name("format-1.sqlite"), tmp_path / "journal.sqlite")
    renamed = (f"{key} = replace({key}, 'slow', 'auto')" for key in ("plan", "records", "summary"))
    sql(tmp_path, f"UPDATE checkpoints SET {', '.join(renamed)}")
    run = stored_run(tmp_path)
    assert (run.plan.line_up()["auto"].recipe.model, difference(run)) == ("logistic", None)


def test_a_kill_before_any_statement_leaves_a_journal_that_opens_whole(data, monkeypatch):
    before, left = contents(data), []

    def look(statement):
        """What is on the disk at this moment is what kill -9 would leave."""
        if not statement.startswith(("INSERT INTO bars", "INSERT INTO forecasts")):
            found = {name: held for name, held in files(data).items() if "-shm" not in name}
            left.extend([found] * (found not in left))

    def watch(connection):
        connection.execute("PRAGMA cache_size = 20")  # So that half-done work reaches the disk.
        connection.set_trace_callback(look)

    on_connecting(monkeypatch, watch)
    upgrade(data)
    monkeypatch.undo()

    assert len(left) > 8
    for found in left:
        shutil.rmtree(data)
        for name, content in found.items():
            (data / name).parent.mkdir(parents=True, exist_ok=True)
            (data / name).write_bytes(content)
        assert contents(data) == before
        upgrade(data)
        assert contents(data) == contents(data / "backup-format-1") == before
        assert {*files(data)} == {
            "journal.sqlite",
            "journal.lock",
            "backup-format-1/journal.sqlite",
        }


def test_a_full_disk_leaves_the_old_format_and_a_later_start_upgrades_it(data, monkeypatch):
    sql(data, "VACUUM")
    before = contents(data)
    on_connecting(monkeypatch, lambda connection: connection.execute("PRAGMA max_page_count = 1"))

    with pytest.raises(FatalError, match=r"the disk is full.*unchanged"):
        upgrade(data)
    assert (contents(data), sql(data, "PRAGMA user_version")) == (before, [(1,)])

    monkeypatch.undo()
    upgrade(data)
    assert contents(data) == before


def test_a_damaged_file_is_upgraded_or_left_as_it_is(tmp_path):
    sound, dice, refused = RELEASED.read_bytes(), random.Random(0), 0
    for number in range(25):
        start = dice.randrange(len(sound))
        damaged = sound[:start] + dice.randbytes(64) + sound[start + 64 :]
        (folder := tmp_path / str(number)).mkdir()
        (folder / "journal.sqlite").write_bytes(damaged)
        try:
            upgrade(folder)
        except FatalError:
            refused += 1
            assert (folder / "journal.sqlite").read_bytes() == damaged
    assert 0 < refused < 25


def test_the_backup_of_another_journal_is_not_replaced(data):
    before = contents(data)
    upgrade(data)
    shutil.copy(RELEASED, data)
    upgrade(data)
    assert contents(data / "backup-format-1") == before != contents(data / "backup-format-1-2")


@pytest.mark.parametrize("upgraded", [False, True])
def test_a_stopped_journal_is_read_and_copied_with_nothing_written_beside_it(data, upgraded):
    """So it works on a full or read-only disk too."""
    if upgraded:
        upgrade(data)
    before, changed = files(data), data.stat().st_mtime_ns

    reader = Reader(data)
    reader.database.check_integrity()
    reader.database.copy_to(data.with_name("copy"))

    assert (reader.streams(), reader.notes(), reader.daemon_is_running()) == (STREAMS, {}, False)
    assert contents(data.with_name("copy")) == contents(data)
    assert (files(data), data.stat().st_mtime_ns) == (before, changed)


def test_a_read_without_locks_is_refused_if_a_daemon_changed_the_file_meanwhile(data):
    with pytest.raises(FatalError, match="try again"), Reader(data).database.transaction():
        upgrade(data)
