"""Writing bars as plain CSV: `time,open,high,low,close,volume`, with times in Unix milliseconds."""

from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

from paperpace.errors import InputError
from paperpace.files import Destination
from paperpace_strategies.features.bars import NO_BARS, Bars

_OTHER_KINDS = {".json", ".parquet", ".feather", ".zip", ".bz2", ".xz", ".xlsx", ".toml"}


class BarFile:
    """Where bars go. Without `force`, only a plain file is replaced, and only if no bar is lost."""

    def __init__(self, path: Path, inputs: Sequence[Path] = (), force: bool = False) -> None:
        if str(path) == "-" or _OTHER_KINDS & {suffix.lower() for suffix in path.suffixes}:
            raise InputError(f"{path}: bars are written to a CSV file, so name it .csv or .csv.gz")
        self._destination = Destination(path, inputs, force, lambda old: _plain(old, 1) is not None)

    def write(self, bars: Bars) -> None:
        """A name that ends in `.gz` is gzipped."""
        import polars as pl

        frame = pl.DataFrame(bars)

        def loses_nothing(path: Path) -> bool:
            old = _plain(path)
            return old is not None and old.join(frame, on=frame.columns, how="anti").is_empty()

        packed = self._destination.path.suffix.lower() == ".gz"
        with replace(self._destination, is_own=loses_nothing).writing() as file:
            frame.write_csv(
                file, compression="gzip" if packed else "uncompressed", check_extension=False
            )


def _plain(path: Path, rows: int | None = None) -> Any:
    """The file's bars, if it has the plain columns and nothing else."""
    import polars as pl

    kinds = pl.DataFrame(NO_BARS).schema
    with suppress(pl.exceptions.PolarsError):
        frame = pl.read_csv(path, n_rows=rows, schema_overrides=kinds, glob=False)
        return frame if frame.schema == kinds else None
    return None


def write_bars(path: Path, bars: Bars) -> None:
    BarFile(path, force=True).write(bars)


def check_output(path: Path, inputs: Iterable[Path]) -> None:
    BarFile(path, list(inputs), force=True)
