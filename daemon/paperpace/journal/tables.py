"""The queries on one stream's rows. Each runs inside its caller's transaction."""

import sqlite3
from itertools import repeat
from typing import Literal, NamedTuple

import numpy as np

from paperpace.stream import Stream
from paperpace_strategies.evaluation.forecasts import FORECAST, Forecasts
from paperpace_strategies.features.bars import BAR, Bars

_OF_STREAM = "(SELECT id FROM streams WHERE (exchange, symbol, timeframe) = (?, ?, ?))"
_BAR_COLUMNS = "time, open, high, low, close, volume"
_NO_LIMIT = -1


class Record(NamedTuple):
    id: int
    learner: bytes | None
    last: int
    """The time of the bar that its last forecast was made from, or -1."""


class Checkpoint(NamedTuple):
    plan: str
    records: str
    summary: str
    state: bytes


class Tables:
    def __init__(self, sql: sqlite3.Connection, stream: Stream) -> None:
        self._sql, self._stream = sql, stream

    def bars(self, after: int = -1, limit: int = _NO_LIMIT) -> Bars:
        query = f"SELECT {_BAR_COLUMNS} FROM bars WHERE stream = {_OF_STREAM} AND time > ?"
        rows = self._sql.execute(f"{query} ORDER BY time LIMIT ?", (*self._stream, after, limit))
        return np.fromiter(rows, BAR)

    def last_bars(self, count: int) -> Bars:
        query = f"SELECT {_BAR_COLUMNS} FROM bars WHERE stream = {_OF_STREAM}"
        rows = self._sql.execute(f"{query} ORDER BY time DESC LIMIT ?", (*self._stream, count))
        return np.fromiter(rows, BAR)[::-1].copy()

    def revised_times(self) -> set[int]:
        query = f"SELECT time FROM revisions WHERE stream = {_OF_STREAM}"
        return {time for (time,) in self._sql.execute(query, self._stream)}

    def add_bars(self, table: Literal["bars", "revisions"], bars: Bars) -> None:
        self._sql.executemany(
            f"INSERT INTO {table} VALUES ({_OF_STREAM}, ?, ?, ?, ?, ?, ?)",
            (self._stream + bar for bar in bars.tolist()),
        )

    def record(self, strategy: str, recipe: str) -> Record | None:
        """The newest record of a strategy under a recipe."""
        row = self._sql.execute(
            "SELECT id, learner, ifnull((SELECT max(time) FROM forecasts WHERE record = id), -1)"
            f" FROM records WHERE stream = {_OF_STREAM} AND strategy = ? AND recipe = ?"
            " ORDER BY id DESC LIMIT 1",
            (*self._stream, strategy, recipe),
        ).fetchone()
        return Record(*row) if row else None

    def add_record(self, strategy: str, recipe: str) -> Record:
        self._sql.execute("INSERT OR IGNORE INTO streams VALUES (NULL, ?, ?, ?)", self._stream)
        ((record,),) = self._sql.execute(
            f"INSERT INTO records VALUES (NULL, {_OF_STREAM}, ?, ?, NULL) RETURNING id",
            (*self._stream, strategy, recipe),
        )
        return Record(record, None, -1)

    def forecasts(self, record: int, bars: Bars) -> Forecasts:
        """Those that the record has of the forecasts made from these consecutive bars."""
        rows = self._sql.execute(
            "SELECT probability, drift, made FROM forecasts"
            " WHERE record = ? AND time BETWEEN ? AND ? ORDER BY time",
            (record, *(bars["time"][[0, -1]].tolist() if len(bars) else (0, -1))),
        )
        return np.fromiter(rows, FORECAST)

    def add_forecasts(
        self, record: int, bars: Bars, forecasts: Forecasts, learner: bytes | None
    ) -> None:
        """They were made from the last of the bars, and left the learner in this state."""
        times = bars["time"][len(bars) - len(forecasts) :].tolist()
        columns = (forecasts[name].tolist() for name in ("probability", "drift", "made"))
        self._sql.executemany(
            "INSERT INTO forecasts VALUES (?, ?, ?, ?, ?)", zip(repeat(record), times, *columns)
        )
        self._sql.execute("UPDATE records SET learner = ? WHERE id = ?", (learner, record))

    def checkpoint(self) -> Checkpoint | None:
        query = f"SELECT plan, records, summary, state FROM checkpoints WHERE stream = {_OF_STREAM}"
        row = self._sql.execute(query, self._stream).fetchone()
        return Checkpoint(*row) if row else None

    def set_checkpoint(self, checkpoint: Checkpoint) -> None:
        self._sql.execute(
            f"INSERT INTO checkpoints VALUES ({_OF_STREAM}, ?, ?, ?, ?) ON CONFLICT DO UPDATE SET"
            " (plan, records, summary, state)"
            " = (excluded.plan, excluded.records, excluded.summary, excluded.state)",
            self._stream + checkpoint,
        )


def streams(sql: sqlite3.Connection) -> list[Stream]:
    """Those that have bars, in the order that they were started."""
    rows = sql.execute(
        "SELECT exchange, symbol, timeframe FROM streams"
        " WHERE EXISTS (SELECT 1 FROM bars WHERE stream = id) ORDER BY id"
    )
    return [Stream(*row) for row in rows]
