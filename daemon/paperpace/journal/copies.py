"""Putting a copy of the journal in a folder, wholly or not at all."""

import filecmp
import os
import sqlite3
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import count
from pathlib import Path

FILE_NAME = "journal.sqlite"
_DRAFT_NAME = ".journal.part"
_PRIVATE_FILE, _PRIVATE_FOLDER = 0o600, 0o700


@contextmanager
def copied(sql: sqlite3.Connection, folder: Path) -> Iterator[Path]:
    """Give a draft that only its owner can read. It takes the place of an abandoned one."""
    folder.mkdir(parents=True, exist_ok=True)
    draft = folder.absolute() / _DRAFT_NAME
    _remove(draft)
    draft.touch(_PRIVATE_FILE)
    try:
        sql.execute("VACUUM INTO ?", (str(draft),))
        yield draft
    finally:
        _remove(draft)


def install(draft: Path, folder: Path) -> Path:
    """Make the draft the folder's journal, in a way that survives a power cut."""
    _flush(draft)
    path = draft.replace(folder / FILE_NAME)
    _flush(folder)
    _flush(folder.absolute().parent)
    return path


def install_aside(draft: Path, name: str) -> Path:
    """Put it in a private folder beside it, numbered if the name is another journal's."""
    folders = (draft.with_name(name + f"-{n}" * (n > 1)) for n in count(1))
    folder = next(folder for folder in folders if _is_free_for(draft, folder / FILE_NAME))
    folder.mkdir(_PRIVATE_FOLDER, exist_ok=True)
    return install(draft, folder)


def _is_free_for(draft: Path, path: Path) -> bool:
    if path.exists():
        return filecmp.cmp(draft, path, shallow=False) and not Path(f"{path}-wal").exists()
    return True


def _remove(draft: Path) -> None:
    for path in (draft, Path(f"{draft}-journal")):
        path.unlink(missing_ok=True)


def _flush(path: Path) -> None:
    descriptor = os.open(path, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)
