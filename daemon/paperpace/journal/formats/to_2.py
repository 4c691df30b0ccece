"""From format 1 to 2: rows move into blocks, and plug-ins' secrets go.

A secret may linger in the unused part of any page. So every table is written afresh, and every
page of the old ones is overwritten.
"""

import sqlite3
from itertools import islice

import numpy as np

from paperpace.journal.formats.scripts import run_script
from paperpace.journal.series import BARS, BLOCK, FORECASTS, Kind, Series
from paperpace.times import parse_duration

_TABLES = ("streams", "bars", "revisions", "records", "forecasts", "checkpoints")


def upgrade(sql: sqlite3.Connection) -> None:
    sql.execute("PRAGMA secure_delete = ON")
    _overwrite_free_pages(sql)
    for table in _TABLES:
        sql.execute(f"ALTER TABLE {table} RENAME TO old_{table}")
    run_script(sql, "2.sql")

    sql.execute("INSERT INTO streams SELECT *, 0 FROM old_streams")
    sql.execute("INSERT INTO revisions SELECT * FROM old_revisions")
    sql.execute("INSERT INTO records SELECT * FROM old_records")
    sql.execute("INSERT INTO checkpoints SELECT * FROM old_checkpoints")
    for stream, timeframe in sql.execute("SELECT id, timeframe FROM streams").fetchall():
        _move(sql, BARS, stream, parse_duration(timeframe))
        for (record,) in sql.execute("SELECT id FROM records WHERE stream = ?", (stream,)):
            _move(sql, FORECASTS, record, parse_duration(timeframe))
    for table in _TABLES:
        sql.execute(f"DROP TABLE old_{table}")


def _overwrite_free_pages(sql: sqlite3.Connection) -> None:
    """VACUUM would do it, but not inside the transaction."""
    sql.execute(
        "CREATE TABLE filler AS SELECT zeroblob(freelist_count * page_size)"
        " FROM pragma_freelist_count, pragma_page_size"
    )
    sql.execute("DROP TABLE filler")


def _move(sql: sqlite3.Connection, kind: Kind, owner: int, period: int) -> None:
    query = f"SELECT {kind.columns} FROM old_{kind.table} WHERE {kind.owner} = ? ORDER BY time"
    rows, series = sql.execute(query, (owner,)), Series(sql, kind, owner)
    while len(block := np.fromiter(islice(rows, BLOCK), kind.row)):
        series.append(block, period)
