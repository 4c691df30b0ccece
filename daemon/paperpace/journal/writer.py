"""The daemon's hold on a journal."""

import asyncio
import fcntl
from collections import deque
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing, contextmanager
from pathlib import Path
from typing import NamedTuple, TypeAlias

from paperpace.errors import InputError
from paperpace.journal.database import Database
from paperpace.journal.errors import explained
from paperpace.journal.tables import Checkpoint, Tables
from paperpace.status import StreamSummary
from paperpace_strategies.evaluation.forecasts import Forecasts
from paperpace_strategies.features.bars import Bars

RecordUpdates: TypeAlias = dict[int, tuple[Forecasts, bytes | None]]
"""Each record's new forecasts, and the state of its learner after them."""


class Entry(NamedTuple):
    """All that some new bars add to the journal. It is stored whole or not at all."""

    summary: StreamSummary
    bars: Bars
    revised: Bars
    records: RecordUpdates
    checkpoint: Checkpoint

    def store(self, tables: Tables) -> None:
        tables.add_bars("bars", self.bars)
        tables.add_bars("revisions", self.revised)
        for record, (forecasts, learner) in self.records.items():
            tables.add_forecasts(record, self.bars, forecasts, learner)
        tables.set_checkpoint(self.checkpoint)


class Writer:
    """Entries that arrive together share a transaction, and so one wait for the disk."""

    def __init__(self, database: Database, thread: ThreadPoolExecutor) -> None:
        self.database, self._thread = database, thread
        self._waiting: deque[Entry] = deque()

    def add(self, entry: Entry) -> None:
        self._waiting.append(entry)

    async def commit(self) -> None:
        """Return when all entries added so far are on the disk. If it fails, they still wait."""
        await asyncio.get_running_loop().run_in_executor(self._thread, self._commit)

    def _commit(self) -> None:
        if entries := self._waiting.copy():
            with self.database.transaction() as sql:
                for entry in entries:
                    entry.store(Tables(sql, entry.summary.stream))
            for _ in entries:
                self._waiting.popleft()


@contextmanager
def writing(folder: Path) -> Iterator[Writer]:
    """Open the folder's journal, or create it, and keep other daemons out."""
    with ExitStack() as stack:
        with explained(folder):
            folder.mkdir(parents=True, exist_ok=True)
            lock = stack.enter_context((folder / "journal.lock").open("a"))
            try:  # The system lets go of it however the process ends.
                fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
            except BlockingIOError:
                raise InputError(
                    f"another paperpace is running on {folder}; stop it, or use another data_dir"
                ) from None
        database = stack.enter_context(closing(Database(folder, writable=True)))
        yield Writer(database, stack.enter_context(ThreadPoolExecutor(1, "journal")))
