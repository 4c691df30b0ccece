"""The bars of one table, in the table's order."""

import codecs
import re
from pathlib import Path
from typing import NamedTuple
from unicodedata import normalize

import numpy as np
import polars as pl
from numpy.typing import NDArray

from paperpace.bar_files.columns import Columns, named_columns
from paperpace.bar_files.csv_table import csv_table
from paperpace.bar_files.instants import RoundedTimesError, parse_times
from paperpace.bar_files.json_tables import json_tables
from paperpace.bar_files.layouts import unnamed_columns
from paperpace.bar_files.numbers import parse_numbers
from paperpace.bar_files.table import ROW, SURPLUS, Origin, Table, as_text
from paperpace.bar_files.unpack import unpack
from paperpace.errors import InputError
from paperpace_strategies.features.bars import BAR, NO_BARS, PRICES, VALUES, Bars, first_fault

_JSON = re.compile(rb'\s*(\{|\[\s*[-\[\]{"\d])')
_NO_VALUE = ("null", "nan", "NaN", "NA", "None")
_BARS_AT_A_TIME = 1 << 15  # Checking them takes a copy, which this keeps small.


class Piece(NamedTuple):
    origin: Origin
    bars: Bars
    rows: NDArray[np.uint32]
    symbol: str | None

    def place(self, index: int) -> str:
        return self.origin.place(self.rows[index])


def read_pieces(path: Path) -> list[Piece]:
    pieces: list[Piece] = []
    for name, data in unpack(path):
        try:
            pieces += map(parse_piece, _tables(name, data.removeprefix(codecs.BOM_UTF8)))
        except (pl.exceptions.PolarsError, pl.exceptions.PanicException, OSError) as error:
            cause = str(error).partition("\n")[0]
            raise InputError(f"{name}: the file is damaged: {cause!r:.200}") from None
    return pieces


def _tables(name: str, data: bytes) -> list[Table]:
    if data.startswith((b"PAR1", b"ARROW1")):
        frame = pl.scan_parquet(data) if data.startswith(b"PAR1") else pl.scan_ipc(data)
        Origin(name).check_length(frame.select(pl.len()).collect().item())
        return [Table.of(name, frame)]
    return json_tables(name, data) if _JSON.match(data) else [csv_table(name, data)]


def parse_piece(table: Table) -> Piece:
    if table.sample.is_empty():
        return Piece(table.origin, NO_BARS, np.empty(0, np.uint32), table.symbol)
    columns = named_columns(table, table.header) if table.header else unnamed_columns(table)
    cells = _cells(table, columns)
    if len(long := cells.filter(pl.col(SURPLUS))):
        raise table.origin.error("this row has more cells than the first", long[ROW][0])
    # A row with a time but no prices is how Yahoo marks a missing bar.
    cells = cells.with_columns(_times(table.origin, cells, columns)).drop_nulls("open")

    bars = np.empty(len(cells), BAR)
    for name in ("time", *VALUES):
        bars[name] = cells[name].to_numpy()
    rows = cells[ROW].to_numpy()
    for start in range(0, len(bars), _BARS_AT_A_TIME):
        if fault := first_fault(bars[start : start + _BARS_AT_A_TIME]):
            raise table.origin.error(fault[1], rows[start + fault[0]])
    return Piece(table.origin, bars, rows, _symbol(table.origin, cells) or table.symbol)


def _cells(table: Table, columns: Columns) -> pl.DataFrame:
    """The columns that matter, with the values as numbers."""
    numbers = {
        **dict(zip(VALUES, columns.values, strict=True)),
        **{f"time {rank}": number for rank, number in enumerate(columns.times)},
        "time_of_day": columns.time_of_day,
        "symbol": columns.symbol,
    }
    wanted = {name: pl.col(str(number)) for name, number in numbers.items() if number is not None}
    cells = table.cells.select(ROW, as_text(pl.col(SURPLUS)).is_not_null(), **wanted)

    # Most files hold plain numbers only, and their text need never be in memory all at once.
    plain = cells.with_columns(pl.col(VALUES).cast(pl.Float64, strict=False)).collect()
    if all(not plain[name].has_nulls() and not plain[name].is_nan().any() for name in VALUES):
        return plain
    del plain
    return _tidied(table, columns, cells.with_columns(as_text(pl.col(VALUES))).collect())


def _tidied(table: Table, columns: Columns, text: pl.DataFrame) -> pl.DataFrame:
    """Pass over blank rows and repeats of the header, and read numbers in any style."""
    if table.header:
        text = text.filter(pl.col("open").ne_missing(table.header[columns.values[0]]))
    else:  # Binance's later dumps have one, and may have been joined to earlier ones.
        named = (pl.col(name).str.to_lowercase().eq_missing(name) for name in PRICES)
        text = text.filter(~pl.all_horizontal(named))
    priced = pl.any_horizontal(pl.col(PRICES).is_not_null() & ~pl.col(PRICES).is_in(_NO_VALUE))
    with_prices = text.filter(priced)
    numbers = with_prices.with_columns(parse_numbers(table.origin, with_prices))
    timed = as_text(pl.col("time 0")).is_not_null()
    return pl.concat([numbers, text.filter(~priced & timed).drop(VALUES)], how="diagonal")


def _times(origin: Origin, cells: pl.DataFrame, columns: Columns) -> pl.Series:
    """Where a spreadsheet has rounded the Unix times, a column of dates may have survived."""
    try:
        return parse_times(origin, cells.rename({"time 0": "time"}))
    except RoundedTimesError:
        if len(columns.times) == 1:
            raise
        return parse_times(origin, cells.rename({"time 1": "time"}))


def _symbol(origin: Origin, cells: pl.DataFrame) -> str | None:
    if "symbol" not in cells:
        return None
    firsts = cells.filter(pl.col("symbol").is_first_distinct()).select(
        ROW, as_text(pl.col("symbol"))
    )
    symbols = firsts.drop_nulls().rows()
    for row, symbol in symbols:
        if plain_symbol(symbol) != plain_symbol(symbols[0][1]):
            cause = f"the symbol is {symbol!r:.40}, but was {symbols[0][1]!r:.40} before"
            raise origin.error(f"{cause}; give one symbol to a file", row)
    return symbols[0][1] if symbols else None


def plain_symbol(symbol: str) -> str:
    """
    >>> plain_symbol("eth/usdt")
    'ETHUSDT'
    """
    return re.sub(r"[\W_]", "", normalize("NFKC", symbol)).upper()
