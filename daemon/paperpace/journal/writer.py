"""The daemon's hold on a journal."""

import asyncio
import json
import sqlite3
from collections import deque
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager
from pathlib import Path
from typing import NamedTuple, TypeAlias

from paperpace.errors import InputError
from paperpace.journal.tables import Checkpoint, SavedLearner, Tables, streams
from paperpace.journal.writable import WritableDatabase
from paperpace.status import StreamSummary
from paperpace.stream import Stream
from paperpace_strategies.evaluation.forecasts import Forecasts
from paperpace_strategies.features.bars import Bars
from paperpace_strategies.trading.facts import Facts

RecordUpdates: TypeAlias = dict[int, tuple[Forecasts, SavedLearner | None]]
"""Each record's new forecasts, and the state of its learner after them."""


class Entry(NamedTuple):
    """All that some new bars add to the journal. It is stored whole or not at all."""

    summary: StreamSummary
    bars: Bars
    revised: Bars
    records: RecordUpdates
    checkpoint: Checkpoint
    facts: Facts

    def store(self, sql: sqlite3.Connection) -> None:
        tables = Tables(sql, self.summary.stream)
        tables.add_bars(self.bars)
        tables.add_revisions(self.revised)
        for record, (forecasts, learner) in self.records.items():
            tables.add_forecasts(record, self.bars, forecasts, learner)
        tables.add_facts(json.loads(self.checkpoint.records), self.facts)
        tables.set_checkpoint(self.checkpoint)


class Note(NamedTuple):
    key: str
    text: str | None
    """None removes the note."""

    def store(self, sql: sqlite3.Connection) -> None:
        if self.text is None:
            sql.execute("DELETE FROM notes WHERE key = ?", (self.key,))
        else:
            sql.execute("REPLACE INTO notes VALUES (?, ?)", self)


class Writer:
    """Entries that arrive together share a transaction, and so one wait for the disk."""

    def __init__(self, database: WritableDatabase, thread: ThreadPoolExecutor) -> None:
        self.database, self._thread = database, thread
        self._waiting: deque[Entry | Note] = deque()

    def add(self, entry: Entry | Note) -> None:
        self._waiting.append(entry)

    async def commit(self) -> None:
        """Return when all entries added so far are in the data folder, or raise and keep them."""
        await asyncio.get_running_loop().run_in_executor(self._thread, self._commit)

    def _commit(self) -> None:
        if entries := self._waiting.copy():
            with self.database.transaction() as sql:
                for entry in entries:
                    entry.store(sql)
            for _ in entries:
                self._waiting.popleft()
        self.database.keep_in_place()


@contextmanager
def writing(folder: Path) -> Iterator[Writer]:
    """Open the folder's journal, or create it, and keep other daemons out."""
    with closing(WritableDatabase(folder)) as database, ThreadPoolExecutor(1, "journal") as thread:
        yield Writer(database, thread)


def set_aside(folder: Path, stream: Stream) -> int:
    """Let the stream begin anew, and give the number that its old record now goes by."""
    with closing(WritableDatabase(folder)) as database, database.transaction() as sql:
        if stream not in streams(sql):
            raise InputError(f"{database.path} has nothing of {stream}")
        return Tables(sql, stream).set_aside()
