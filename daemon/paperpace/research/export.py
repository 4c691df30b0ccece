"""A run as one wide table, which is also a bar file that `replay` reads; and its forward trades."""

import sys
import threading
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from itertools import starmap
from pathlib import Path
from typing import BinaryIO

import numpy as np
import polars as pl
from polars.io.plugins import register_io_source

from paperpace.errors import InputError
from paperpace.files import Destination, head
from paperpace.results import NO_TRACE, PER_BAR, Run
from paperpace_strategies.experiment import Trace
from paperpace_strategies.features.bars import VALUES, Bars
from paperpace_strategies.trading.facts import Fill

_OF_BAR = ["time", *VALUES]
_OF_STRATEGY = (
    *("probability", "live", "position", "log_loss", "parameter_drift"),
    *("turnover", "gross_log_return", "net_log_return"),
)
_OF_TRADE = pl.Schema(
    {"time": pl.Int64, "strategy": pl.String, "before": pl.Int8, "after": pl.Int8}
    | dict.fromkeys(("price", "bid", "ask", "fee_bps"), pl.Float64)
)


def bar_rows(run: Run) -> Iterator[pl.DataFrame]:
    """A row for each bar. A strategy's cells are empty in the warm-up, and while it has failed."""
    warm_up = run.bars[: run.summary.warmup_bars]
    empty = _wide(run.bars[:0], dict.fromkeys(run.forecasts, NO_TRACE))
    yield empty.clear(len(warm_up)).with_columns(pl.DataFrame(warm_up))
    yield from starmap(_wide, run.traces())


def _wide(bars: Bars, traces: Mapping[str, Trace]) -> pl.DataFrame:
    columns = [pl.Series(key, bars[key]) for key in _OF_BAR]
    for name, trace in traces.items():
        failed = np.flatnonzero(np.isnan(trace.scores["loss"]))
        for key in _OF_STRATEGY:
            column = pl.Series(f"{name}_{key}", PER_BAR[key](trace), nan_to_null=True)
            columns.append(column.scatter(failed, None) if len(failed) else column)
    return pl.DataFrame(columns)


def trades(fills: Sequence[Fill]) -> pl.DataFrame:
    """A row for each forward trade."""
    return pl.DataFrame({key: [getattr(f, key) for f in fills] for key in _OF_TRADE}, _OF_TRADE)


class TableFile:
    """Where a table goes: CSV or Parquet as the name says, or with no name, CSV on stdout.

    Making one checks it, so that a refusal comes before the work.
    """

    def __init__(
        self,
        path: Path | None,
        inputs: Sequence[Path | None],
        force: bool,
        is_own: Callable[[Path], bool],
    ) -> None:
        if path and path.suffix.lower() not in _WRITERS:
            raise InputError(f"{path}: the name must end in .csv or .parquet")
        self._destination = path and Destination(path, inputs, force, is_own)

    def write(self, run: Run) -> None:
        self._write(bar_rows(run))

    def write_trades(self, fills: Sequence[Fill]) -> None:
        self._write(iter([trades(fills)]))

    def _write(self, pieces: Iterator[pl.DataFrame]) -> None:
        """There must be at least one. Only a few are in memory at a time."""
        if not self._destination:
            for number, piece in enumerate(pieces):
                sys.stdout.write(piece.write_csv(include_header=not number))
            return
        path = self._destination.path
        with self._destination.writing() as file:
            _WRITERS[path.suffix.lower()](pieces, file)
        print(f"Wrote {path}", file=sys.stderr)


def _write_csv(pieces: Iterator[pl.DataFrame], file: BinaryIO) -> None:
    for number, piece in enumerate(pieces):
        piece.write_csv(file, include_header=not number)


def _write_parquet(pieces: Iterator[pl.DataFrame], file: BinaryIO) -> None:
    """polars fetches pieces on a thread, which aborts the process if it is still at it on exit."""
    first, turn, ended = next(pieces), threading.Lock(), threading.Event()

    def fetch() -> pl.DataFrame | None:
        with turn:
            return None if ended.is_set() else next(pieces, None)

    def source(*_: object) -> Iterator[pl.DataFrame]:
        yield first
        while (piece := fetch()) is not None:
            yield piece

    try:
        register_io_source(source, schema=first.schema).sink_parquet(file)
    except pl.exceptions.ComputeError as error:  # This is how it reports a full disk.
        raise OSError(str(error).rpartition("error: ")[2]) from None
    finally:
        with turn:
            ended.set()


_WRITERS = {".csv": _write_csv, ".parquet": _write_parquet}


def is_trades(path: Path) -> bool:
    return _column_names(path) == [*_OF_TRADE]


def is_export(path: Path) -> bool:
    """A bar file is not one, whatever further columns it has."""
    columns = _column_names(path)
    firsts = columns[len(_OF_BAR) :: len(_OF_STRATEGY)]
    names = [column.removesuffix(f"_{_OF_STRATEGY[0]}") for column in firsts]
    wide = [*_OF_BAR, *(f"{name}_{key}" for name in names for key in _OF_STRATEGY)]
    return bool(names) and columns == wide


def is_replayed(path: Path) -> bool:
    """An export with no live forecast, for no replay could make one of those again."""
    if not is_export(path):
        return False
    is_csv = path.suffix.lower() == ".csv"
    with path.open("rb") as file, suppress(pl.exceptions.PolarsError):
        rows = pl.scan_csv(file, infer_schema=False) if is_csv else pl.scan_parquet(file)
        live = pl.any_horizontal((pl.col("^.*_live$").cast(pl.String) == "true").any())
        return not rows.select(live).collect().item()
    return False


def _column_names(path: Path) -> list[str]:
    if path.suffix.lower() == ".csv":
        return head(path).partition(b"\n")[0].decode(errors="replace").split(",")
    try:
        return list(pl.read_parquet_schema(path))
    except (pl.exceptions.PolarsError, pl.exceptions.PanicException):
        return []
