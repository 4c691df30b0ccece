"""Running the SQL files of this folder."""

import sqlite3
from importlib.resources import files


def run_script(sql: sqlite3.Connection, name: str) -> None:
    """Statement by statement, for `executescript` would commit the caller's transaction."""
    for statement in files(__package__).joinpath(name).read_text().split(";\n"):
        sql.execute(statement)
