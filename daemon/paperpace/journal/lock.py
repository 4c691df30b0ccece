"""The lock by which one process at a time writes to a data folder."""

import fcntl
import time
from pathlib import Path
from typing import IO

from paperpace.errors import InputError
from paperpace.journal.errors import explained

LOCK_NAME = "journal.lock"
_ATTEMPTS, _PAUSE_SECONDS = 10, 0.02


class LockedError(InputError):
    def __init__(self, folder: Path) -> None:
        super().__init__(f"another paperpace is running on {folder}; stop it first")


def lock(folder: Path) -> IO[str]:
    """Create the folder if need be. It is held until the file is closed or the process ends."""
    with explained(folder):
        folder.mkdir(parents=True, exist_ok=True)
        file = (folder / LOCK_NAME).open("a")
        for _ in range(_ATTEMPTS):  # `is_locked` holds it for an instant.
            if _take(file, fcntl.LOCK_EX):
                return file
            time.sleep(_PAUSE_SECONDS)
    file.close()
    raise LockedError(folder)


def is_locked(folder: Path) -> bool:
    if not (folder / LOCK_NAME).exists():
        return False
    with explained(folder), (folder / LOCK_NAME).open() as file:
        return not _take(file, fcntl.LOCK_SH)


def _take(file: IO[str], kind: int) -> bool:
    try:
        fcntl.flock(file, kind | fcntl.LOCK_NB)
    except BlockingIOError:
        return False
    return True
