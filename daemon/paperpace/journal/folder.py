"""One process's hold on a data folder: its lock, and which files it has open there."""

import fcntl
import time
from contextlib import suppress
from pathlib import Path
from typing import IO

from paperpace.errors import InputError
from paperpace.journal.copies import FILE_NAME
from paperpace.journal.errors import explained

_LOCK = "journal.lock"
_COMPANIONS = (f"{FILE_NAME}-wal", f"{FILE_NAME}-shm")
_NOWHERE = (0, 0)
_ATTEMPTS, _PAUSE_SECONDS = 10, 0.02


class HeldFolder:
    """It is created if need be, and locked until `release` or the end of the process."""

    def __init__(self, path: Path) -> None:
        self.path = path
        if not (lock := self._locked()):
            raise InputError(f"another paperpace is running on {path}; stop it first")
        self._lock = lock
        self.note_files()

    def release(self) -> None:
        self._lock.close()

    def note_files(self) -> None:
        """Take the files that are there now for this process's own."""
        self._own = self._identities()

    def note_copy(self) -> None:
        """The journal there is this process's copy, which it has yet to open."""
        found = self._identities()
        self._own |= {FILE_NAME: found.get(FILE_NAME, _NOWHERE), _COMPANIONS[0]: _NOWHERE}

    def is_intact(self) -> bool:
        """Whether none of its files has been deleted, moved or replaced."""
        found = self._identities()
        return found == self._own and FILE_NAME in found

    def reclaim(self) -> bool:
        """Make room for a new copy of the journal, unless another journal or daemon is there."""
        found = self._identities()
        if found.get(_LOCK) != self._own.get(_LOCK):
            if not (lock := self._locked()):
                return False
            self._lock.close()
            self._lock, self._own[_LOCK] = lock, self._identities().get(_LOCK, _NOWHERE)
        is_free = FILE_NAME not in found or found[FILE_NAME] == self._own.get(FILE_NAME)
        for name in _COMPANIONS:  # A log that met a file other than its own would corrupt it.
            if is_free or found.get(name) == self._own.get(name):
                (self.path / name).unlink(missing_ok=True)
        return is_free

    def _locked(self) -> IO[str] | None:
        with explained(self.path):
            self.path.mkdir(parents=True, exist_ok=True)
            file = (self.path / _LOCK).open("a")
            for _ in range(_ATTEMPTS):  # `is_held` takes the lock for an instant.
                if _take(file, fcntl.LOCK_EX):
                    return file
                time.sleep(_PAUSE_SECONDS)
        file.close()
        return None

    def _identities(self) -> dict[str, tuple[int, int]]:
        found = {}
        for name in (FILE_NAME, _LOCK, *_COMPANIONS):
            with suppress(FileNotFoundError, NotADirectoryError):
                status = (self.path / name).stat()
                found[name] = status.st_dev, status.st_ino
        return found


def is_held(folder: Path) -> bool:
    if not (folder / _LOCK).exists():
        return False
    with explained(folder), (folder / _LOCK).open() as file:
        return not _take(file, fcntl.LOCK_SH)


def _take(file: IO[str], kind: int) -> bool:
    try:
        fcntl.flock(file, kind | fcntl.LOCK_NB)
    except BlockingIOError:
        return False
    return True
