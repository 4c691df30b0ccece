"""Writing bars as plain CSV: `time,open,high,low,close,volume`, with times in Unix milliseconds."""

from collections.abc import Iterable
from pathlib import Path

import polars as pl

from paperpace.errors import InputError
from paperpace.files import check_not_an_input, replacing
from paperpace_strategies.features.bars import Bars

_OTHER_KINDS = {".json", ".parquet", ".feather", ".zip", ".bz2", ".xz", ".xlsx"}


def write_bars(path: Path, bars: Bars) -> None:
    """Write the whole file or leave it as it was. A name that ends in `.gz` is gzipped."""
    packed = path.suffix.lower() == ".gz"
    with replacing(path) as file:
        pl.DataFrame(bars).write_csv(
            file, compression="gzip" if packed else "uncompressed", check_extension=False
        )


def check_output(path: Path, inputs: Iterable[Path]) -> None:
    """Refuse, before any work is done, a name that would mislead or would replace an input."""
    if str(path) == "-" or _OTHER_KINDS & {suffix.lower() for suffix in path.suffixes}:
        raise InputError(f"{path}: bars are written to a CSV file, so name it .csv or .csv.gz")
    check_not_an_input(path, inputs)
