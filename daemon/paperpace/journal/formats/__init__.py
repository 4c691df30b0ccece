"""The formats of the journal's file, and the steps from each to the next.

A new format N is its schema, `N.sql`, and a module `to_N` that joins `_STEPS`. What was released is
never edited. Everything here runs inside its caller's transaction.
"""

import sqlite3
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

from paperpace.files import APPLICATION_ID
from paperpace.journal.errors import JournalError
from paperpace.journal.formats import to_2
from paperpace.journal.formats.scripts import run_script


class _Step(NamedTuple):
    view: Callable[[sqlite3.Connection], None]
    upgrade: Callable[[sqlite3.Connection], None]


_STEPS = (_Step(to_2.view, to_2.upgrade),)
FORMAT_VERSION = len(_STEPS) + 1
EMPTY = 0
"""The format of a file that has no tables yet."""


def format_of(sql: sqlite3.Connection, path: Path) -> int:
    """Raises `JournalError` unless this version knows it."""
    application, version, tables = sql.execute(
        "SELECT *, (SELECT count(*) FROM sqlite_master)"
        " FROM pragma_application_id, pragma_user_version"
    ).fetchone()
    if tables and (application != int.from_bytes(APPLICATION_ID) or version <= EMPTY):
        raise JournalError(f"{path} is another program's database; move it out of the data folder")
    if version > FORMAT_VERSION:
        raise JournalError(
            f"{path} was written by a newer paperpace: its format is {version}, "
            f"and this version reads up to {FORMAT_VERSION}; upgrade paperpace"
        )
    return int(version) if tables else EMPTY


def create(sql: sqlite3.Connection) -> None:
    run_script(sql, f"{FORMAT_VERSION}.sql")
    sql.execute(f"PRAGMA application_id = {int.from_bytes(APPLICATION_ID)}")
    sql.execute(f"PRAGMA user_version = {FORMAT_VERSION}")


def upgrade(sql: sqlite3.Connection, version: int) -> None:
    """Bring the file from this format to the current one."""
    for step in _STEPS[version - 1 :]:
        step.upgrade(sql)
    sql.execute(f"PRAGMA user_version = {FORMAT_VERSION}")


def view_as_current(sql: sqlite3.Connection, version: int) -> None:
    """Let this connection read the file as if it were upgraded."""
    for step in _STEPS[version - 1 :]:
        step.view(sql)
