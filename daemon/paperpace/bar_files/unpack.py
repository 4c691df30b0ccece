"""Getting at the bytes of a file, or of each file in an archive, within a limit."""

import bz2
import gzip
import lzma
import re
import zipfile
import zlib
from collections.abc import Callable, Iterator
from io import BufferedReader
from pathlib import Path
from typing import IO, Any, cast

from paperpace.errors import InputError

MAX_BYTES = 1 << 30
_OPENERS: dict[bytes, Callable[[IO[bytes]], Any]] = {
    b"\x1f\x8b": gzip.open,
    b"BZh": bz2.open,
    b"\xfd7zXZ": lzma.open,
}
_NOT_BARS = re.compile(r"(^|/)(\.|__MACOSX/|readme|licen[cs]e)|(/|\.checksum)$", re.IGNORECASE)
# zipfile raises RuntimeError for a password or an unknown method, and ValueError for a bad offset.
_DAMAGE = (EOFError, RuntimeError, ValueError, lzma.LZMAError, zipfile.BadZipFile, zlib.error)


def unpack(path: Path) -> Iterator[tuple[str, bytes]]:
    """Give each file's name and content. Its first bytes say how it is packed, not its name."""
    try:
        _check_size(path, path.stat().st_size)
        with path.open("rb") as file:
            if file.peek().startswith(b"PK\x03\x04"):
                yield from _members(path, file)
            else:
                yield str(path), _content(path, file, spent=0)
    except OSError as error:
        raise InputError(f"{path}: {error.strerror or error}") from None
    except _DAMAGE as error:
        raise InputError(f"{path}: cannot unpack it: {error}") from None


def _members(path: Path, file: BufferedReader) -> Iterator[tuple[str, bytes]]:
    with zipfile.ZipFile(file) as archive:
        if {"[Content_Types].xml", "mimetype"} & set(archive.namelist()):
            raise InputError(f"{path}: this is a workbook; save the sheet as CSV")
        members = [info for info in archive.infolist() if not _NOT_BARS.search(info.filename)]
        _check_size(path, sum(info.file_size for info in members))
        spent = 0
        for info in members:
            with archive.open(info) as member:
                content = _content(path, cast(BufferedReader, member), spent)
            spent += len(content)
            yield f"{path}/{info.filename}", content


def _content(path: Path, file: BufferedReader, spent: int) -> bytes:
    start = file.peek(8)
    stream = next(
        (opener(file) for mark, opener in _OPENERS.items() if start.startswith(mark)), file
    )
    content: bytes = stream.read(MAX_BYTES + 1 - spent)
    _check_size(path, spent + len(content))
    return content


def _check_size(path: Path, size: int) -> None:
    if size > MAX_BYTES:
        raise InputError(f"{path}: over the limit of 1 GiB unpacked; split it into pieces")
