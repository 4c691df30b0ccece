"""The one connection that writes to a journal."""

import sqlite3
import tempfile
import threading
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager, suppress
from pathlib import Path

import structlog

from paperpace.journal import formats
from paperpace.journal.copies import FILE_NAME, copied, install, install_aside
from paperpace.journal.database import check_pages, connect, stamp
from paperpace.journal.errors import DamagedError, JournalError, UnavailableError, explained
from paperpace.journal.folder import HeldFolder

log = structlog.get_logger(__name__)

_LOG_BYTES = 64 << 20  # What the write-ahead log shrinks to after a long read has let it grow.


class WritableDatabase:
    """Opening it locks the folder, and creates or upgrades the file. Failures raise `JournalError`.

    Threads take turns, a transaction at a time.
    """

    def __init__(self, folder: Path) -> None:
        self.path, self._folder = folder / FILE_NAME, HeldFolder(folder)
        self._turn = threading.RLock()
        self._lost: JournalError | None = None
        with explained(self.path), ExitStack() as on_failure:
            on_failure.callback(self._folder.release)
            self._sql = on_failure.enter_context(closing(self._opened("rwc")))
            self._mode = self.path.stat().st_mode
            if (version := formats.format_of(self._sql, self.path)) == formats.EMPTY:
                with self.transaction() as sql:
                    formats.create(sql)
            elif version < formats.FORMAT_VERSION:
                self._upgrade(version)
            on_failure.pop_all()

    def close(self) -> None:
        with self._turn:
            try:
                if not self._lost:
                    self.keep_in_place()
            except UnavailableError as error:  # Closing would lose what has been deleted.
                with explained(self.path), copied(self._sql, Path(tempfile.mkdtemp())) as draft:
                    saved = install(draft, draft.parent)
                raise JournalError(f"{error}; the journal is saved as {saved}") from None
            finally:
                self._sql.close()
                self._folder.release()

    @contextmanager
    def transaction(self) -> Iterator[sqlite3.Connection]:
        """Reads see one moment, and writes happen wholly or not at all."""
        with self._turn, explained(self.path):
            self._check_not_overwritten()
            try:
                with self._sql:
                    self._sql.execute("BEGIN")
                    yield self._sql
            finally:
                self._stamp = stamp(self.path)

    def keep_in_place(self) -> None:
        """If the files were deleted or moved, write them again from what is still open.

        If another journal or daemon has taken their place, save this one beside it, and raise.
        """
        with self._turn, explained(self.path):
            if self._lost:
                raise self._lost
            if self._folder.is_intact():
                self._check_not_overwritten()
                return
            with copied(self._sql, self._folder.path) as draft:
                if not self._folder.reclaim():
                    saved = install_aside(draft, "displaced").parent
                    raise self._lose(
                        f"was replaced while the daemon ran; the old one is in {saved}"
                    )
                draft.chmod(self._mode)
                install(draft, self._folder.path)
            self._folder.note_copy()
            old, self._sql = self._sql, self._opened("rw")
            old.close()
        log.warning("the journal was deleted or moved; it is written again", path=str(self.path))

    def _opened(self, mode: str) -> sqlite3.Connection:
        with ExitStack() as on_failure:
            sql = on_failure.enter_context(closing(connect(self.path, f"mode={mode}")))
            formats.format_of(sql, self.path)
            # The log lets commands read while the daemon writes. FULL survives a power cut too.
            sql.executescript(
                "PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL;"
                f"PRAGMA journal_size_limit = {_LOG_BYTES};"
                "SELECT count(*) FROM sqlite_master;"  # This opens the log.
            )
            on_failure.pop_all()
        self._folder.note_files()
        self._stamp = stamp(self.path)
        return sql

    def _upgrade(self, version: int) -> None:
        log.info(f"backing up the journal, to upgrade it from format {version}")
        try:
            with explained(self.path):
                check_pages(self._sql, self.path)  # A copy might hide what a repair could find.
                with copied(self._sql, self._folder.path) as draft:
                    backup = install_aside(draft, f"backup-format-{version}")
            with self.transaction() as sql:
                formats.upgrade(sql, version)
        except (ValueError, TypeError) as error:
            raise DamagedError(self.path, error) from None
        except UnavailableError as error:
            raise UnavailableError(
                f"{error}. It is unchanged; its upgrade needs free space of four times its size"
            ) from None
        with suppress(sqlite3.OperationalError):  # With no room now, a later commit does it.
            self._sql.execute("PRAGMA wal_checkpoint(TRUNCATE)")  # Until then old pages remain.
        self._stamp = stamp(self.path)
        log.warning(
            f"upgraded the journal to format {formats.FORMAT_VERSION}; the backup still holds "
            "any secret arguments of plug-ins, so delete it when you no longer need it",
            backup=str(backup.parent),
        )

    def _check_not_overwritten(self) -> None:
        """Another program may have made a harmless checkpoint, or have copied a file over it."""
        if (found := stamp(self.path)) == self._stamp or not self._folder.is_intact():
            return
        try:
            with explained(self.path):
                self._sql.execute("PRAGMA shrink_memory")
                check_pages(self._sql, self.path)
        except DamagedError:
            raise self._lose(
                "was overwritten while the daemon ran, and is now damaged; "
                "restore a backup into an empty data folder"
            ) from None
        self._stamp = found
        log.warning(
            "another program has written to the journal; check it with `paperpace verify`",
            path=str(self.path),
        )

    def _lose(self, what_happened: str) -> JournalError:
        self._lost = JournalError(f"{self.path} {what_happened}")
        return self._lost
