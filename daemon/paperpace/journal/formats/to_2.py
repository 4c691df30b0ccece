"""From format 1 to 2: rows move into blocks, and plug-ins' secrets go.

A secret may linger in the unused part of any page. So every table is written afresh, and every
page of the old ones is overwritten.
"""

import json
import sqlite3
from contextlib import suppress
from itertools import islice

import numpy as np

from paperpace.journal.formats.scripts import run_script
from paperpace.journal.series import BARS, BLOCK, FORECASTS, Kind, StoredSeries
from paperpace.times import parse_duration
from paperpace_strategies.plan.recipe import Recipe
from paperpace_strategies.user_code.secrets import concealed, redacted, secrets_in

_SMALL = ("streams", "revisions", "records", "checkpoints")
_TABLES = (*_SMALL, "bars", "forecasts")
_DEFAULT_LINE_UP = ("fixed", "online", "rolling", "gated")
_DAMAGED = ""  # The daemon goes on without a text that cannot be read.
_UNREADABLE = (ValueError, TypeError, LookupError, AttributeError)


def view(sql: sqlite3.Connection) -> None:
    sql.create_function("recipe_in_2", 1, _recipe)
    sql.create_function("plan_in_2", 1, _plan)
    sql.create_function("summary_in_2", 2, _summary)
    run_script(sql, "1_as_2.sql")


def upgrade(sql: sqlite3.Connection) -> None:
    sql.execute("PRAGMA secure_delete = ON")
    _overwrite_free_pages(sql)
    view(sql)
    converted = {table: sql.execute(f"SELECT * FROM {table}").fetchall() for table in _SMALL}
    for kind, name in sql.execute("SELECT type, name FROM sqlite_temp_master").fetchall():
        sql.execute(f"DROP {kind} temp.{name}")
    for table in _TABLES:
        sql.execute(f"ALTER TABLE {table} RENAME TO old_{table}")
    run_script(sql, "2.sql")

    for table, rows in converted.items():
        for row in rows:
            sql.execute(f"INSERT INTO {table} VALUES ({', '.join('?' * len(row))})", row)
    for stream, timeframe in sql.execute("SELECT id, timeframe FROM streams").fetchall():
        _move(sql, BARS, stream, parse_duration(timeframe))
        for (record,) in sql.execute("SELECT id FROM records WHERE stream = ?", (stream,)):
            _move(sql, FORECASTS, record, parse_duration(timeframe))
    for table in _TABLES:
        sql.execute(f"DROP TABLE old_{table}")


def _recipe(text: str) -> str:
    recipe = Recipe.parse(text)
    return recipe.text if recipe else _DAMAGED


def _plan(text: str) -> str:
    """It must still mean what it meant before `auto` was built in."""
    with suppress(*_UNREADABLE):
        plan = json.loads(text)
        experiment, tables = plan["experiment"], plan["strategy"]
        experiment["strategies"] = experiment["strategies"] or [*_DEFAULT_LINE_UP, *tables]
        for name, table in tables.items():
            if name in ("auto", "auto_fixed"):
                tables[name] = table = {"model": "logistic", "policy": "online"} | table
            if "arguments" in table:
                table["arguments"] = concealed(table["arguments"])
        return json.dumps(plan)
    return _DAMAGED


def _summary(text: str, plan: str) -> str:
    """A plug-in's error may quote its arguments."""
    with suppress(*_UNREADABLE):
        summary, tables = json.loads(text), json.loads(plan)["strategy"].values()
        secrets = [secrets_in(table.get("arguments", {})) for table in tables]
        for strategy in summary["strategies"].values():
            strategy["error"] = strategy["error"] and redacted(strategy["error"], secrets)
        return json.dumps({"strategies": summary["strategies"]})
    return _DAMAGED


def _overwrite_free_pages(sql: sqlite3.Connection) -> None:
    """VACUUM would do it, but not inside the transaction."""
    sql.execute(
        "CREATE TABLE filler AS SELECT zeroblob(freelist_count * page_size)"
        " FROM pragma_freelist_count, pragma_page_size"
    )
    sql.execute("DROP TABLE filler")


def _move(sql: sqlite3.Connection, kind: Kind, owner: int, period: int) -> None:
    query = f"SELECT {kind.columns} FROM old_{kind.table} WHERE {kind.owner} = ? ORDER BY time"
    rows, series = sql.execute(query, (owner,)), StoredSeries(sql, kind, owner)
    while len(block := np.fromiter(islice(rows, BLOCK), kind.row)):
        series.append(block, period)
