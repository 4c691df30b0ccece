"""The one connection that writes to a journal."""

import sqlite3
import threading
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager, suppress
from pathlib import Path

import structlog

from paperpace.journal import formats
from paperpace.journal.copies import FILE_NAME, drafted, install, install_aside
from paperpace.journal.database import check_pages, connect, stamp
from paperpace.journal.errors import DamagedError, JournalError, UnavailableError, explained
from paperpace.journal.lock import LOCK_NAME, LockedError, lock

log = structlog.get_logger(__name__)

_LOG_BYTES = 64 << 20  # What the write-ahead log shrinks to after a long read has let it grow.
_COMPANIONS = (f"{FILE_NAME}-wal", f"{FILE_NAME}-shm")


class WritableDatabase:
    """Opening it locks the folder, and creates or upgrades the file. Failures raise `JournalError`.

    Threads take turns, a transaction at a time.
    """

    def __init__(self, folder: Path) -> None:
        self.path, self._folder = folder / FILE_NAME, folder
        self._turn = threading.Lock()
        self._lost: JournalError | None = None
        with explained(self.path), ExitStack() as on_failure:
            self._lock = on_failure.enter_context(lock(folder))
            self._sql = on_failure.enter_context(closing(connect(self.path, "mode=rwc")))
            version = formats.format_of(self._sql, self.path)
            _prepare(self._sql)
            self._files, self._stamp = self._identities(), stamp(self.path)
            self._mode = self.path.stat().st_mode
            if version == formats.EMPTY:
                with self.transaction() as sql:
                    formats.create(sql)
            elif version < formats.FORMAT_VERSION:
                self._upgrade(version)
            on_failure.pop_all()

    def close(self) -> None:
        with self._turn:
            try:
                if not self._lost:
                    self._keep_in_place()
            finally:
                self._sql.close()
                self._lock.close()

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
        with self._turn:
            self._keep_in_place()

    def _upgrade(self, version: int) -> None:
        try:
            backup = self._back_up(version)
            with self.transaction() as sql:
                formats.upgrade(sql, version)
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

    def _back_up(self, version: int) -> Path:
        log.info(f"backing up the journal, to upgrade it from format {version}")
        with explained(self.path), drafted(self._folder) as draft:
            self._sql.execute("VACUUM INTO ?", (str(draft),))
            return install_aside(draft, f"backup-format-{version}")

    def _keep_in_place(self) -> None:
        if self._lost:
            raise self._lost
        with explained(self.path):
            if self._identities() == self._files:
                self._check_not_overwritten()
                return
            with drafted(self._folder) as draft:
                self._sql.execute("VACUUM INTO ?", (str(draft),))
                if not self._claim_folder():
                    saved = install_aside(draft, "displaced").parent
                    self._lost = JournalError(
                        f"{self.path} was replaced while the daemon ran, and has been left as it "
                        f"is; the daemon's own journal is saved in {saved}"
                    )
                    raise self._lost
                draft.chmod(self._mode)
                self._reopen(draft)
        log.warning("the journal was deleted or moved; it is written again", path=str(self.path))

    def _claim_folder(self) -> bool:
        """Whether the folder is free for this journal. The old log must not meet another file."""
        found = self._identities()
        if found[LOCK_NAME] != self._files[LOCK_NAME]:
            try:
                old, self._lock = self._lock, lock(self._folder)
            except LockedError:
                return False
            old.close()
            self._files[LOCK_NAME] = self._identities()[LOCK_NAME]
        is_free = found[FILE_NAME] in (None, self._files[FILE_NAME])
        for name in _COMPANIONS:
            if is_free or found[name] == self._files[name]:
                (self._folder / name).unlink(missing_ok=True)
        return is_free

    def _reopen(self, draft: Path) -> None:
        install(draft, self._folder)
        self._files[FILE_NAME] = self._identities()[FILE_NAME]
        with ExitStack() as on_failure:
            sql = on_failure.enter_context(closing(connect(self.path, "mode=rw")))
            _prepare(sql)
            on_failure.pop_all()
        old, self._sql, self._files = self._sql, sql, self._identities()
        self._stamp = stamp(self.path)
        old.close()

    def _check_not_overwritten(self) -> None:
        """Another program may have made a harmless checkpoint, or have copied a file over it."""
        if (found := stamp(self.path)) != self._stamp and self._identities() == self._files:
            try:
                with explained(self.path):
                    self._sql.execute("PRAGMA shrink_memory")
                    check_pages(self._sql, self.path)
            except DamagedError:
                self._lost = JournalError(
                    f"{self.path} was overwritten while the daemon ran, and is now damaged; "
                    "restore a backup into an empty data folder, with the daemon stopped"
                )
                raise self._lost from None
            self._stamp = found
            log.warning(
                "another program has written to the journal; check it with `paperpace verify`",
                path=str(self.path),
            )

    def _identities(self) -> dict[str, tuple[int, int] | None]:
        found: dict[str, tuple[int, int] | None] = {}
        for name in (FILE_NAME, LOCK_NAME, *_COMPANIONS):
            found[name] = None
            with suppress(FileNotFoundError):
                status = (self._folder / name).stat()
                found[name] = status.st_dev, status.st_ino
        return found


def _prepare(sql: sqlite3.Connection) -> None:
    # The log lets commands read while the daemon writes. FULL survives a power cut too.
    sql.executescript(
        "PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL;"
        f"PRAGMA journal_size_limit = {_LOG_BYTES};"
        "SELECT count(*) FROM sqlite_master;"  # This opens the log.
    )
