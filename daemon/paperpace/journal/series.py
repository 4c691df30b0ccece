"""Rows in time order that are only ever added to: a stream's bars, or a record's forecasts.

The newest are plain rows, which are cheap to add one at a time. Once there are enough they move
into a block, an array's memory with a checksum, which is read without a Python object for each row.
"""

import sqlite3
import zlib
from collections.abc import Iterator
from itertools import islice
from typing import NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from paperpace_strategies.features.bars import BAR

Rows: TypeAlias = NDArray[np.void]

BLOCK = 1 << 13
"""The most rows in a block."""
_FEWEST = 1 << 10
_END_OF_TIME = np.iinfo(np.int64).max


class Kind(NamedTuple):
    table: str
    blocks: str
    owner: str
    row: np.dtype[np.void]

    @property
    def columns(self) -> str:
        return ", ".join(self.row.names or ())


BARS = Kind("bars", "bar_blocks", "stream", BAR.newbyteorder("<"))
FORECASTS = Kind(
    "forecasts",
    "forecast_blocks",
    "record",
    np.dtype([("time", "<i8"), ("probability", "<f8"), ("drift", "<f8"), ("made", "<i8")]),
)


class StoredSeries:
    """Each call runs inside its caller's transaction. Damage raises `sqlite3.DatabaseError`."""

    def __init__(self, sql: sqlite3.Connection, kind: Kind, owner: int) -> None:
        self._sql, self._kind, self._owner = sql, kind, owner
        self._in_rows = f"FROM {kind.table} WHERE {kind.owner} = {owner:d}"
        self._in_blocks = f"FROM {kind.blocks} WHERE {kind.owner} = {owner:d}"

    def append(self, rows: Rows, period: int) -> None:
        """`period` is the length of a bar in milliseconds."""
        if not len(rows):
            return
        (oldest,) = self._sql.execute(f"SELECT min(time) {self._in_rows}").fetchone()
        span = rows["time"][-1] - (rows["time"][0] if oldest is None else oldest)
        # Each series has its own threshold, so that streams that close together take turns.
        if span >= (_FEWEST + self._owner % _FEWEST) * period:
            self._add_blocks(self._joined([*self._plain(), rows]))
            self._sql.execute(f"DELETE {self._in_rows}")
        else:
            values = f"{self._owner:d}{', ?' * len(self._kind.row.names or ())}"
            self._sql.executemany(
                f"INSERT INTO {self._kind.table} VALUES ({values})", rows.tolist()
            )

    def pieces(self, after: int = -1, until: int = _END_OF_TIME) -> Iterator[Rows]:
        """The rows later than `after` and no later than `until`. They are read-only."""
        query = f"SELECT last, checksum, rows {self._in_blocks} AND last > ? ORDER BY last"
        for last, checksum, memory in self._sql.execute(query, (after,)):
            block = self._unpacked(checksum, memory)
            yield block[slice(*np.searchsorted(block["time"], (after, until), side="right"))]
            if last >= until:
                return
        yield from self._plain(after, until)

    def between(self, after: int = -1, until: int = _END_OF_TIME) -> Rows:
        memory = bytearray()  # It grows in place, where joining the pieces would hold them twice.
        for piece in self.pieces(after, until):
            memory += piece.tobytes()
        return np.frombuffer(memory, self._kind.row)

    def newest(self, count: int) -> Rows:
        query = f"SELECT {self._kind.columns} {self._in_rows} ORDER BY time DESC LIMIT ?"
        rows: Rows = np.fromiter(self._sql.execute(query, (count,)), self._kind.row)[::-1].copy()
        blocks = self._sql.execute(f"SELECT checksum, rows {self._in_blocks} ORDER BY last DESC")
        while len(rows) < count and (block := blocks.fetchone()):
            rows = self._joined([self._unpacked(*block)[len(rows) - count :], rows])
        return rows

    def last_time(self) -> int:
        """-1 if there is no row."""
        (last,) = self._sql.execute(
            f"SELECT coalesce((SELECT max(time) {self._in_rows}),"
            f" (SELECT max(last) {self._in_blocks}), -1)"
        ).fetchone()
        return int(last)

    def _plain(self, after: int = -1, until: int = _END_OF_TIME) -> Iterator[Rows]:
        rows = self._sql.execute(
            f"SELECT {self._kind.columns} {self._in_rows} AND time > ? AND time <= ? ORDER BY time",
            (after, until),
        )
        while len(piece := np.fromiter(islice(rows, BLOCK), self._kind.row)):
            yield piece

    def _add_blocks(self, rows: Rows) -> None:
        for start in range(0, len(rows), BLOCK):
            block = rows[start : start + BLOCK]
            memory = block.tobytes()
            self._sql.execute(
                f"INSERT INTO {self._kind.blocks} VALUES (?, ?, ?, ?)",
                (self._owner, int(block["time"][-1]), zlib.crc32(memory), memory),
            )

    def _unpacked(self, checksum: object, memory: object) -> Rows:
        if not isinstance(memory, bytes) or zlib.crc32(memory) != checksum:
            raise sqlite3.DatabaseError(f"a block of {self._kind.table} fails its checksum")
        return np.frombuffer(memory, self._kind.row)

    def _joined(self, pieces: list[Rows]) -> Rows:
        return np.concatenate(pieces, dtype=self._kind.row)
