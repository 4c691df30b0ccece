"""Getting entries onto the disk, however long the disk refuses them."""

from collections.abc import Awaitable, Callable

import structlog

from paperpace.backoff import Backoff
from paperpace.clock import Clock
from paperpace.journal import tables
from paperpace.journal.errors import UnavailableError
from paperpace.journal.writer import Entry, Note, Writer
from paperpace.logs import Reminders
from paperpace.status import Board

log = structlog.get_logger(__name__)

_WATCH_SECONDS = 2


class Committer:
    """While the disk is full, streams wait here. They publish nothing, and catch up afterwards."""

    def __init__(self, writer: Writer, board: Board, clock: Clock) -> None:
        self.database = writer.database
        self._writer, self._board, self._clock = writer, board, clock
        self._reminders = Reminders(clock)
        with self.database.transaction() as sql:
            self.notes = tables.notes(sql)

    async def commit(self, entry: Entry) -> None:
        self._writer.add(entry)
        await self.persist(self._writer.commit)

    async def note(self, key: str, text: str | None) -> None:
        """Keep the text for commands and later starts. None removes it."""
        if text is None:
            self.notes.pop(key, None)
        else:
            self.notes[key] = text
        self._writer.add(Note(key, text))
        await self.persist(self._writer.commit)

    async def watch(self) -> None:
        """Notice between bars too that the data folder has been deleted or replaced."""
        while True:
            await self._clock.sleep(_WATCH_SECONDS)
            await self.persist(self._writer.commit)

    async def persist(self, write: Callable[[], Awaitable[None]]) -> None:
        backoff, waited = Backoff(longest_seconds=10), False
        while True:
            try:
                await write()
                break
            except UnavailableError as error:
                self._board.journal_error, waited = str(error), True
                if self._reminders.due(str(error)):
                    log.error(f"{error}; nothing is lost, and streams wait until it can be written")
                await self._clock.sleep(backoff.next())
        if waited and self._board.journal_error:
            self._board.journal_error = None
            log.info("the journal can be written again")
