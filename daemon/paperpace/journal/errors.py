"""What can go wrong with a journal, in plain words."""

import shlex
import sqlite3
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from paperpace.errors import FatalError
from paperpace.stream import Stream

_PASSING = {
    sqlite3.SQLITE_FULL: "the disk is full; free some space",
    sqlite3.SQLITE_IOERR: "the disk failed or is full; check it",
    sqlite3.SQLITE_BUSY: "another program has locked it; close that program",
    sqlite3.SQLITE_CANTOPEN: "it cannot be opened; check the permissions of it and its folder",
    sqlite3.SQLITE_READONLY: "it or its folder is read-only; check the permissions",
}


class JournalError(FatalError):
    """The journal is as it was before the attempt."""


class UnavailableError(JournalError):
    """The journal is sound, and may be usable later."""


class DamagedError(JournalError):
    def __init__(self, path: Path, detail: object) -> None:
        super().__init__(
            f"{path} is damaged ({detail}), and has been left as it is; "
            "restore a backup, or move it out of the data folder to begin anew"
        )


def reset_advice(stream: Stream) -> str:
    """The remedy for a stream that cannot go on from its stored bars."""
    flags = " ".join(f"--{key} {shlex.quote(value)}" for key, value in stream._asdict().items())
    return f"stop the daemon, run `paperpace reset {flags}`, and start it again"


@contextmanager
def explained(path: Path, source: Path | None = None) -> Iterator[None]:
    """If `path` is being copied from `source`, any damage is the source's."""
    try:
        yield
    except sqlite3.DatabaseError as error:
        if advice := _PASSING.get(getattr(error, "sqlite_errorcode", 0) & 0xFF):
            raise UnavailableError(f"{path}: {advice}") from None
        raise DamagedError(source or path, error) from None
    except UnicodeDecodeError:  # sqlite3 raises it when its message quotes a damaged schema.
        raise DamagedError(source or path, "its schema is not text") from None
    except OSError as error:
        raise UnavailableError(f"{error.filename or path}: {error.strerror}") from None
