"""The way in: from files or a data frame to a series."""

import os
import resource
from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import groupby
from operator import itemgetter
from pathlib import Path
from typing import Any

from paperpace.bar_files.merge import merged
from paperpace.bar_files.piece import Piece, Selection
from paperpace.bar_files.plain import read_plain
from paperpace.bar_files.series import Series
from paperpace.bar_files.unpack import WORKBOOKS, unpack
from paperpace.errors import InputError
from paperpace.processes import Worker, WorkerError

_EVERYTHING = Selection()
_BINARY = (b"PAR1", b"ARROW1", *WORKBOOKS)


def read_series(
    paths: Sequence[Path],
    at_least: int,
    selection: Selection = _EVERYTHING,
    *,
    on_grid: bool = True,
) -> Series:
    """Read pieces of one series. `at_least` is the warm-up's length, which is kept before `since`.

    Without `on_grid` it gives every bar at its true time, which the experiment may not accept.
    """
    name = ", ".join(map(str, paths))
    series = merged(name, list(_pieces(paths, selection)))
    return series.for_experiment(name, selection, at_least) if on_grid else series


def is_frame(thing: object) -> bool:
    return any(kind.__name__ == "DataFrame" for kind in type(thing).__mro__)


def series_from_frame(frame: Any, at_least: int, selection: Selection = _EVERYTHING) -> Series:
    """Read a polars or pandas data frame as if it were a file."""
    from paperpace.bar_files.kinds import frame_cells
    from paperpace.bar_files.parse import parse_piece

    name = "the data frame"
    series = merged(name, [parse_piece(frame_cells(name, frame), selection)])
    return series.for_experiment(name, selection, at_least)


def _pieces(paths: Sequence[Path], selection: Selection) -> Iterator[Piece]:
    # Damage in a binary file can make its decoder abort the process, so that is not this one.
    worker = Worker(background=True)
    try:
        for path in paths:
            # A pipe cannot be read twice. Path.is_file would raise where unpack can explain.
            may_be_plain = os.path.isfile(path) and not (selection.columns or selection.extras)  # noqa: PTH113
            if may_be_plain and (piece := read_plain(path)) and _in_milliseconds(piece):
                yield piece
                continue
            for name, blocks in groupby(unpack(path), key=itemgetter(0)):
                if (data := b"".join(block for _, block in blocks)).startswith(_BINARY):
                    yield from worker.call(_parsed_within_memory, name, data, selection)
                else:
                    yield from _parsed(name, data, selection)
    except WorkerError as error:
        raise InputError(f"{name}: the file is damaged or too large: {error!s:.100}") from None
    finally:
        worker.stop()


def _in_milliseconds(piece: Piece) -> bool:
    """From 1977 to 2191 they look like no other unit, unless a spreadsheet has rounded them."""
    times = piece.bars["time"]
    return bool(times.min() > 2.2e11 and times.max() < 7e12 and (times % 10**7).any())


def _parsed(name: str, data: bytes, selection: Selection) -> list[Piece]:
    from paperpace.bar_files.parse import parse_file

    return parse_file(name, data, selection)


def _parsed_within_memory(name: str, data: bytes, selection: Selection) -> list[Piece]:
    """One stray cell in a corner of a sheet would otherwise take gigabytes."""
    most = resource.getrlimit(resource.RLIMIT_DATA)[1]
    with suppress(ValueError):  # The limit is lower already.
        resource.setrlimit(resource.RLIMIT_DATA, ((1 << 30) + 500 * len(data), most))
    return _parsed(name, data, selection)
