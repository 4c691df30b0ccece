"""The way in: from files or a data frame to a series."""

import io
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np

from paperpace.bar_files.merge import merged
from paperpace.bar_files.piece import Origin, Piece, Selection
from paperpace.bar_files.series import Series
from paperpace.bar_files.unpack import WORKBOOKS, unpack
from paperpace.errors import InputError
from paperpace.processes import Worker, WorkerError
from paperpace_strategies.features.bars import BAR, VALUES

PLAIN_HEADER = ",".join(("time", *VALUES)).encode()
_EVERYTHING = Selection()
_BINARY = (b"PAR1", b"ARROW1", *WORKBOOKS)
_PLAIN_TIMES = (10**11, 7 * 10**12)  # From 1973 to 2191, milliseconds look like no other unit.


def read_series(
    paths: Sequence[Path],
    at_least: int,
    selection: Selection = _EVERYTHING,
    *,
    on_grid: bool = True,
) -> Series:
    """Read pieces of one series. `at_least` is the warm-up's length, which is kept before `since`.

    With `on_grid` the series is made fit for the experiment; without, it is as the files have it.
    """
    name = ", ".join(map(str, paths))
    series = merged(name, list(_pieces(paths, selection))).selected(name, selection, at_least)
    return series.continuous(name).on_grid() if on_grid else series


def is_frame(thing: object) -> bool:
    return any(kind.__name__ == "DataFrame" for kind in type(thing).__mro__)


def series_from_frame(frame: Any, at_least: int, selection: Selection = _EVERYTHING) -> Series:
    """Read a polars or pandas data frame as if it were a file."""
    from paperpace.bar_files.frame_cells import frame_cells
    from paperpace.bar_files.parse import parse_piece

    name = "the data frame"
    series = merged(name, [parse_piece(frame_cells(name, frame), selection)])
    return series.selected(name, selection, at_least).continuous(name).on_grid()


def _pieces(paths: Sequence[Path], selection: Selection) -> Iterator[Piece]:
    # Damage in a binary file can make its decoder abort the process, so that is not this one.
    worker = Worker(background=True)
    try:
        for name, data in (member for path in paths for member in unpack(path)):
            if data.startswith(_BINARY):
                yield from worker.call(_parsed, name, data, selection)
            elif not (selection.columns or selection.extras) and (piece := _plain(name, data)):
                yield piece
            else:
                yield from _parsed(name, data, selection)
    except WorkerError as error:
        raise InputError(f"{name}: the file is damaged or too large: {error}") from None
    finally:
        worker.stop()


def _parsed(name: str, data: bytes, selection: Selection) -> list[Piece]:
    from paperpace.bar_files.parse import parse_file

    return parse_file(name, data, selection)


def _plain(name: str, data: bytes) -> Piece | None:
    """Read a file as `convert` writes it straight into bars, which takes a third of the memory."""
    if data.startswith(PLAIN_HEADER + b"\n1"):
        origin, count = Origin(name, "line"), data.count(b"\n", 0, -1)
        origin.check_size(count, 1 + len(VALUES))
        with suppress(ValueError):
            bars = np.loadtxt(io.BytesIO(data), BAR, None, ",", skiprows=1, ndmin=1)
            times, (earliest, latest) = bars["time"], _PLAIN_TIMES
            usual = earliest <= times.min() and times.max() < latest and (times % 10**7).any()
            if usual and len(bars) == count and not any(np.isnan(bars[n]).any() for n in VALUES):
                return Piece(origin, bars, range(2, count + 2))
    return None
