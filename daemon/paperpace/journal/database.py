"""Reading the journal's file, of any format up to the current one, with nothing written."""

import sqlite3
import stat
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager, suppress
from pathlib import Path

from paperpace.errors import InputError
from paperpace.journal import formats
from paperpace.journal.copies import FILE_NAME, copied, install
from paperpace.journal.errors import DamagedError, UnavailableError, explained

__all__ = ["FILE_NAME", "Database", "check_pages", "connect", "stamp"]


def connect(path: Path, options: str) -> sqlite3.Connection:
    uri = f"{path.absolute().as_uri()}?{options}"
    return sqlite3.connect(uri, uri=True, isolation_level=None, check_same_thread=False)


def stamp(path: Path) -> tuple[int, int]:
    """A file's size, and when it was last written to. Both are 0 if there is none."""
    with suppress(FileNotFoundError, NotADirectoryError):
        found = path.stat()
        return found.st_size, found.st_mtime_ns
    return 0, 0


def check_pages(sql: sqlite3.Connection, path: Path) -> None:
    """Read the whole file."""
    (found,) = sql.execute("PRAGMA integrity_check(1)").fetchone()
    if found != "ok":
        raise DamagedError(path, found.splitlines()[-1])


class Database:
    """It holds nothing open between calls. Failures raise `JournalError`."""

    def __init__(self, folder: Path) -> None:
        self.path = folder / FILE_NAME
        self._file = self.path.absolute()  # A notebook may change its folder, and then read on.

    @contextmanager
    def transaction(self) -> Iterator[sqlite3.Connection]:
        """Reads see one moment, in the current format."""
        with self._connection() as sql:
            sql.execute("PRAGMA temp_store = MEMORY")
            sql.execute("BEGIN")
            version = formats.format_of(sql, self.path)
            if version == formats.EMPTY:
                with closing(sqlite3.connect(":memory:")) as blank:
                    formats.create(blank)
                    yield blank
            else:
                formats.view_as_current(sql, version)
                yield sql

    def check_integrity(self) -> None:
        with self.transaction() as sql:
            check_pages(sql, self.path)

    def copy_to(self, folder: Path) -> Path:
        """The copy keeps the format and the permissions of the file."""
        if any(folder.glob(f"{FILE_NAME}*")):
            raise InputError(f"{folder} already holds a journal; choose another folder")
        with ExitStack() as drafts:
            with self._connection() as sql, explained(folder / FILE_NAME, source=self.path):
                formats.format_of(sql, self.path)
                draft = drafts.enter_context(copied(sql, folder))
            with explained(folder / FILE_NAME):
                draft.chmod(self.path.stat().st_mode | stat.S_IRUSR | stat.S_IWUSR)
                return install(draft, folder)

    @contextmanager
    def _connection(self) -> Iterator[sqlite3.Connection]:
        """A file with no log is read without locks, which would need a file beside it.

        So a stopped journal can be read on a full or read-only disk. A daemon that starts meanwhile
        writes to its log, and only much later to the file.
        """
        with explained(self.path):
            before = stamp(self._file)
            stopped = not stamp(Path(f"{self._file.resolve()}-wal"))[0]
            with closing(connect(self._file, "mode=ro" + "&immutable=1" * stopped)) as sql:
                try:
                    yield sql
                finally:
                    if stopped and stamp(self._file) != before:
                        raise UnavailableError(f"{self.path} changed while it was read; try again")
