"""The plain CSV, `time,open,high,low,close,volume`, which is read block by block into its bars."""

import io
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

import numpy as np

from paperpace.bar_files.piece import Origin, Piece
from paperpace.bar_files.unpack import unpack
from paperpace.errors import InputError
from paperpace.files import Destination
from paperpace_strategies.features.bars import BAR, NO_BARS, VALUES, Bars, joined

_HEADER = ",".join(("time", *VALUES)).encode()
_OTHER_KINDS = {".json", ".parquet", ".feather", ".zip", ".bz2", ".xz", ".xlsx", ".toml"}
_FEW_BYTES = 10_000_000  # numpy reads these in less time than it takes to import polars.


class BarFile:
    """Where bars go. Without `force`, only a plain file is replaced, and only if no bar is lost."""

    def __init__(self, path: Path, inputs: Sequence[Path] = (), force: bool = False) -> None:
        if str(path) == "-" or _OTHER_KINDS & {suffix.lower() for suffix in path.suffixes}:
            raise InputError(f"{path}: bars are written to a CSV file, so name it .csv or .csv.gz")
        self._destination = Destination(path, inputs, force, lambda old: bool(read_plain(old)))

    def write(self, bars: Bars) -> None:
        """Write bars that are in time order. A name that ends in `.gz` is gzipped."""
        import polars as pl

        def loses_nothing(path: Path) -> bool:
            if (old := read_plain(path)) is None:
                return False
            places = bars["time"].searchsorted(old.bars["time"])
            return np.array_equal(bars.take(places, mode="clip"), old.bars)

        packed = self._destination.path.suffix.lower() == ".gz"
        with replace(self._destination, is_own=loses_nothing).writing() as file:
            pl.DataFrame(bars).write_csv(
                file, compression="gzip" if packed else "uncompressed", check_extension=False
            )


def read_plain(path: Path) -> Piece | None:
    """Give the rows as they are, unless the file holds anything but that header and numbers."""
    origin, parts = Origin(str(path), "line"), list[Bars]()
    for name, block in unpack(path):
        header, _, rows = (_HEADER, b"", block) if parts else block.partition(b"\n")
        if name != origin.name or header.rstrip() != _HEADER or (bars := _rows(rows)) is None:
            return None
        parts.append(bars)
        origin.check_size(sum(map(len, parts)), 1)
    bars = joined(NO_BARS, *parts)
    return Piece(origin, bars, range(2, len(bars) + 2)) if len(bars) else None


def _rows(text: bytes) -> Bars | None:
    count, bars = text.count(b"\n", 0, -1) + 1, NO_BARS
    if len(text) > _FEW_BYTES:
        import polars as pl

        with suppress(pl.exceptions.PolarsError):
            frame = pl.read_csv(text, has_header=False, schema=pl.DataFrame(NO_BARS).schema)
            bars = frame.drop_nulls().to_numpy(structured=True)
    elif text.strip():
        with suppress(ValueError):
            bars = np.loadtxt(io.BytesIO(text), BAR, comments=None, delimiter=",", ndmin=1)
    return bars if len(bars) == count and not any(np.isnan(bars[n]).any() for n in VALUES) else None
