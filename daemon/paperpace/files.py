"""The one rule for writing a file: wholly or not at all, and never over what would be missed."""

import os
import re
import shutil
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import BinaryIO

from paperpace.errors import InputError

APPLICATION_ID = b"pace"
"""What marks a SQLite file as a journal, whatever its name."""
TITLE_END = " · paperpace"
"""What marks an HTML file as a report: the end of its title."""

_JOURNAL_NAME = re.compile(r"journal\.(sqlite.*|lock)", re.IGNORECASE)
_SQLITE_COMPANION = re.compile(r"-(wal|shm|journal)$")
_APPLICATION_ID_OFFSET = 68
_HEAD_BYTES = 1 << 20


@dataclass(frozen=True)
class Destination:
    """A file to write. Making one checks it, so that a refusal comes before the work.

    What exists is replaced only with `force`, or if `is_own` says that it is the command's earlier
    output and can be made again. An input or a journal is never replaced.
    """

    path: Path
    inputs: Sequence[Path | None] = ()
    force: bool = False
    is_own: Callable[[Path], bool] = lambda _: False

    def __post_init__(self) -> None:
        with self._explained():
            self._check()

    @contextmanager
    def writing(self) -> Iterator[BinaryIO]:
        """Give a draft to write to, which takes the file's place if all goes well."""
        target = self.path.resolve()
        draft = target.with_name(f".{target.name[:50]}.{os.getpid()}.part")
        with self._explained():
            try:
                with draft.open("wb") as file:
                    if target.is_file():
                        shutil.copymode(target, draft)
                    yield file
                    file.flush()
                    os.fsync(file.fileno())
                self._check()  # The name may have been taken while the work was done.
                draft.replace(target)
            finally:
                draft.unlink(missing_ok=True)

    def _check(self) -> None:
        path, target = self.path, Path(os.path.realpath(self.path))
        if not target.parent.is_dir():
            raise InputError(f"{path}: there is no folder {path.parent}")
        if os.path.lexists(target) and not target.is_file():
            raise InputError(f"{path}: this is not a regular file")
        if _belongs_to_a_journal(target):
            raise InputError(f"{path}: this belongs to a journal; choose another name to write to")
        if not target.exists():
            return
        if any(other and other.exists() and other.samefile(target) for other in self.inputs):
            raise InputError(f"{path}: this is one of the inputs; choose another name to write to")
        if not self.force and target.stat().st_size and not self.is_own(path):
            raise InputError(f"{path}: it exists; choose another name, or replace it with --force")

    @contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            raise InputError(f"{self.path}: cannot write it: {error.strerror or error}") from None


def head(path: Path) -> bytes:
    """The start of a file, which is enough to tell what wrote it."""
    with path.open("rb") as file:
        return file.read(_HEAD_BYTES)


def is_report(path: Path) -> bool:
    top = head(path).partition(b"</title>")[0]
    return top.startswith(b"<!doctype html>") and top.endswith(TITLE_END.encode())


def _belongs_to_a_journal(path: Path) -> bool:
    if _JOURNAL_NAME.fullmatch(path.name):
        return True
    database = path.parent / _SQLITE_COMPANION.sub("", path.name)
    start = head(database) if database.is_file() else b""
    return start.startswith(b"SQLite") and start.startswith(APPLICATION_ID, _APPLICATION_ID_OFFSET)
