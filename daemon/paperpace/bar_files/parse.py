"""From a table's cells to its bars."""

import re

import numpy as np
import polars as pl

from paperpace.bar_files.cells import ROW, SURPLUS, Cells, as_text, require
from paperpace.bar_files.columns import column_named, is_close, named_columns
from paperpace.bar_files.instants import RoundedTimesError, looks_like_time, parse_times
from paperpace.bar_files.kinds import file_cells
from paperpace.bar_files.layouts import unnamed_columns
from paperpace.bar_files.names import plain, zone_in
from paperpace.bar_files.numbers import parse_numbers
from paperpace.bar_files.piece import Piece, Selection
from paperpace.errors import InputError
from paperpace_strategies.features.bars import BAR, NO_BARS, PRICES, VALUES

_NO_VALUE = r"(?i)^(null|nan|#?n/?a|<na>|none|[-\p{Pd}]+)$"
_TIME_LIKE = r"^-?\d|^[[:alpha:]]{3,9}[-/.,]?\s?([[:alpha:]]{3,9}\s)?\d\d?\D+\d"
_ZONE_LIKE = re.compile(r"\((?!GMT)[A-Z]{2,3}T\b|[-+]\d")
_FOOTER_ROWS = 10
_TRUTHS = dict.fromkeys(["True", "true", "TRUE"], "1") | dict.fromkeys(
    ["False", "false", "FALSE"], "0"
)


def parse_file(name: str, data: bytes, selection: Selection) -> list[Piece]:
    try:
        return [parse_piece(table, selection) for table in file_cells(name, data)]
    except (pl.exceptions.PolarsError, pl.exceptions.PanicException, OSError) as error:
        cause = str(error).partition("\n")[0]
        raise InputError(f"{name}: the file is damaged: {cause!r:.200}") from None


def parse_piece(table: Cells, selection: Selection) -> Piece:
    if table.sample.is_empty():
        return Piece(table.origin, NO_BARS, range(0))
    header = table.header or [""] * table.sample.width
    is_named = table.header or selection.columns
    found = named_columns(table, header, selection.columns) if is_named else unnamed_columns(table)
    extras = {f"column {name!r}": column_named(table, header, name) for name in selection.extras}
    columns = found | extras
    if unused := [n for i, n in enumerate(header) if n and i not in columns.values()]:
        table.note(f"columns that are not used: {', '.join(unused)!r:.200}")

    cells = _numbers(table, columns, [name for name in (*VALUES, *extras) if name in columns])
    try:
        times = _times(table, cells, name := header[columns["time"]])
    except RoundedTimesError:  # A column of dates may have survived the spreadsheet.
        if "date" not in columns:
            raise
        times = _times(table, cells.with_columns(time="date"), name := header[columns["date"]])
    cells = _finished(table, cells.with_columns(times))

    bars = np.empty(len(cells), BAR)
    for field in ("time", *VALUES):
        bars[field] = cells[field].to_numpy()
    values = {extra: cells[f"column {extra!r}"].to_numpy() for extra in selection.extras}
    rows, symbol = cells[ROW].to_numpy(), _symbol(table, cells) or table.symbol
    return Piece(table.origin, bars, rows, values, symbol, table.notes, is_close(name))


def _times(table: Cells, cells: pl.DataFrame, name: str) -> pl.Series:
    if not (zone := zone_in(name)) and _ZONE_LIKE.search(name):
        table.note(f"the zone in {name!r:.40} is not known; times without one are UTC")
    return parse_times(table.origin, cells, zone)


def _numbers(table: Cells, columns: dict[str, int], values: list[str]) -> pl.DataFrame:
    """The columns that matter, without the rows that hold no bar, and with numbers or nulls."""
    named = {name: pl.col(str(number)) for name, number in columns.items()}
    cells = table.frame.select(ROW, as_text(pl.col(SURPLUS)).is_not_null(), **named)

    # Most files hold plain numbers only, and their text need never be in memory all at once.
    numbers = cells.with_columns(pl.col(values).cast(pl.Float64, strict=False)).collect()
    footed = isinstance(last := numbers["time"].last(), str) and not looks_like_time(last)
    if footed or any(numbers[name].has_nulls() for name in values):
        del numbers
        text = as_text(pl.col(values))
        cells = cells.with_columns(pl.when(~text.str.contains(_NO_VALUE)).then(text))
        cells = cells.with_columns(pl.col(values).exclude(VALUES).replace(_TRUTHS))
        numbers = parse_numbers(table.origin, _without_remarks(table, cells), values)
    for row in numbers.filter(SURPLUS)[ROW][:1]:
        raise table.origin.error("this row has more cells than the first", row)
    return numbers.with_columns(pl.col(values).fill_nan(None))


def _without_remarks(table: Cells, cells: pl.LazyFrame) -> pl.DataFrame:
    """Pass over blank rows, a header that comes again, and a footer."""
    time = as_text(pl.col("time"))
    text = cells.remove(pl.all_horizontal(time.is_null(), pl.col(PRICES).is_null())).collect()
    timed = time.str.contains(_TIME_LIKE).fill_null(False)
    digits = pl.col(PRICES).str.contains(r"^.{0,4}\d").fill_null(False)
    at_foot = (timed.cum_sum(reverse=True) == 0) & (pl.col(ROW) > pl.col(ROW).max() - _FOOTER_ROWS)
    footer = at_foot & timed.any() & (~time.str.contains(r"\d") | ~pl.all_horizontal(digits))
    remark = (~timed & ~pl.any_horizontal(digits)) | footer.fill_null(False)
    if len(remarks := text.filter(remark)):
        first = f"{remarks['time'][0] or remarks['open'][0]!r:.40}"
        table.note(f"rows dropped that are not bars: {len(remarks):,}, the first being {first}")
    return text.filter(~remark)


def _finished(table: Cells, cells: pl.DataFrame) -> pl.DataFrame:
    """Drop rows without prices, which is how Yahoo marks a missing bar, and an unfinished bar."""
    priced = cells.filter(pl.any_horizontal(pl.col(PRICES).is_not_null()))
    if dropped := len(cells) - len(priced):
        table.note(f"rows dropped that have no prices: {dropped:,}")
    unfinished = pl.any_horizontal(pl.col(PRICES).is_null())
    if "closed" in cells:
        unfinished |= as_text(pl.col("closed")).str.to_lowercase().is_in(["false", "0"])
    cells = priced.remove(unfinished & (pl.col("time") == pl.col("time").max()))
    if len(cells) < len(priced):
        table.note("dropped the last bar, which is unfinished")
    for name in PRICES:
        require(table.origin, cells, cells[name], "a number such as 1234.5")
    if "volume" not in cells:
        table.note("it has no volume column, so volumes are 0; --columns volume=NAME names one")
        return cells.with_columns(volume=0.0)
    if empty := cells["volume"].null_count():
        table.note(f"missing volumes taken as 0: {empty:,}")
    return cells.with_columns(pl.col("volume").fill_null(0))


def _symbol(table: Cells, cells: pl.DataFrame) -> str | None:
    if "symbol" not in cells:
        return None
    firsts = cells.filter(pl.col("symbol").is_first_distinct())
    symbols = firsts.select(ROW, as_text(pl.col("symbol"))).drop_nulls().rows()
    for row, symbol in symbols:
        if plain(symbol) != plain(symbols[0][1]):
            cause = f"the symbol is {symbol!r:.40}, but was {symbols[0][1]!r:.40} before"
            raise table.origin.error(f"{cause}; give one symbol to a file", row)
    return symbols[0][1] if symbols else None
