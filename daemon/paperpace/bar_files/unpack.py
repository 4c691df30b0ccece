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

from paperpace.bar_files.piece import MAX_PIECES
from paperpace.errors import InputError

MAX_BYTES, BLOCK_BYTES = 1 << 30, 1 << 24
_MOST_FOLD = 250  # Only bars whose prices never move shrink further.
WORKBOOKS = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")
_OPENERS: dict[bytes, Callable[[IO[bytes]], Any]] = {
    b"\x1f\x8b": gzip.open,
    b"BZh": bz2.open,
    b"\xfd7zXZ": lzma.open,
}
_NOT_BARS = re.compile(r"(^|/)(\.|__MACOSX/|readme|licen[cs]e)|(/|\.checksum)$", re.IGNORECASE)
# zipfile raises RuntimeError for a password or an unknown method, and ValueError for a bad offset.
_DAMAGE = (EOFError, RuntimeError, ValueError, lzma.LZMAError, zipfile.BadZipFile, zlib.error)


def unpack(path: Path) -> Iterator[tuple[str, bytes]]:
    """Give each file's name with each block of its lines. Its first bytes say how it is packed."""
    try:
        size = path.stat().st_size if path.is_file() else MAX_BYTES  # A pipe's is unknown.
        room = min(MAX_BYTES, _MOST_FOLD * size + (1 << 20))
        with path.open("rb") as packed:
            for name, file in _members(str(path), packed):
                start = file.peek(8)
                opener = next((o for mark, o in _OPENERS.items() if start.startswith(mark)), None)
                stream = opener(file) if opener else file
                while block := stream.read(BLOCK_BYTES) + stream.readline(BLOCK_BYTES):
                    if (room := room - len(block)) < 0 or size > MAX_BYTES:
                        limit = f"1 GiB unpacked, or {_MOST_FOLD} times its packed size"
                        raise InputError(f"{path}: over the limit of {limit}; unpack or split it")
                    yield name, block
    except OSError as error:
        raise InputError(f"{path}: {error.strerror or error}") from None
    except _DAMAGE as error:
        raise InputError(f"{path}: cannot unpack it: {error}") from None


def _members(name: str, file: BufferedReader) -> Iterator[tuple[str, BufferedReader]]:
    if file.peek().startswith(b"PK\x03\x04"):
        archive = zipfile.ZipFile(file)
        if len(members := archive.namelist()) > MAX_PIECES:
            raise InputError(f"{name}: over the limit of {MAX_PIECES:,} files")
        if not {"[Content_Types].xml", "mimetype"} & set(members):
            for info in archive.infolist():
                if not _NOT_BARS.search(info.filename):
                    yield f"{name}/{info.filename}", cast(BufferedReader, archive.open(info))
            return
        file.seek(0)  # It is a workbook.
    yield name, file
