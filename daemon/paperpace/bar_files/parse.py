"""From a file's bytes to cells, and from cells to bars."""

import re
from collections.abc import Iterable

import numpy as np
import polars as pl

from paperpace.bar_files.cells import ROW, SURPLUS, Cells, as_text, require
from paperpace.bar_files.columns import Columns, column_named, is_close, named_columns
from paperpace.bar_files.csv_cells import HEAD_BYTES, csv_cells
from paperpace.bar_files.frame_cells import workbook_cells
from paperpace.bar_files.instants import RoundedTimesError, looks_like_time, parse_times
from paperpace.bar_files.json_cells import json_cells
from paperpace.bar_files.layouts import unnamed_columns
from paperpace.bar_files.names import plain, prices_named, zone_in
from paperpace.bar_files.numbers import parse_numbers
from paperpace.bar_files.piece import Piece, Selection
from paperpace.bar_files.unpack import WORKBOOKS
from paperpace.errors import InputError
from paperpace_strategies.features.bars import BAR, NO_BARS, PRICES, VALUES

_JSON = re.compile(rb'\s*(\{|\[\s*[-\[\]{"\d])')
_NO_VALUE = r"(?i)^(null|nan|#?n/?a|<na>|none|[-\p{Pd}]+)$"
_TIME_LIKE = r"^-?\d|^[[:alpha:]]{3,9}[-/.,]? ?([[:alpha:]]{3,9} )?\d\d?\D+\d"
_FOOTER_ROWS = 10
_ENCODINGS = "utf_8 utf_16 utf_16_le utf_32 gb18030 big5 cp932 cp949 cp1250 cp1251 cp1252 cp1254"


def parse_file(name: str, data: bytes, selection: Selection) -> list[Piece]:
    try:
        return [parse_piece(table, selection) for table in _tables(name, data)]
    except (pl.exceptions.PolarsError, pl.exceptions.PanicException, OSError) as error:
        cause = str(error).partition("\n")[0]
        raise InputError(f"{name}: the file is damaged: {cause!r:.200}") from None


def _tables(name: str, data: bytes) -> Iterable[Cells]:
    if data.startswith(b"PAR1"):
        return [Cells.of(name, pl.scan_parquet(data))]
    if data.startswith(b"ARROW1"):
        return [Cells.of(name, pl.scan_ipc(data))]
    if data.startswith(WORKBOOKS):
        return [workbook_cells(name, data)]
    data = data if data.isascii() and b"\0" not in data[:2] else _as_utf8(data)
    return json_cells(name, data) if _JSON.match(data) else [csv_cells(name, data)]


def _as_utf8(data: bytes) -> bytes:
    """A header is too little text to rank encodings by, so one that names the prices wins."""
    from charset_normalizer import from_bytes

    def merit(encoding: str) -> tuple[int, bool]:
        head = data[:HEAD_BYTES].decode(encoding, "ignore")
        return prices_named(re.split("[\t;|,\r\n]", head)[:200]), encoding == "utf_8"

    matches = from_bytes(data, cp_isolation=_ENCODINGS.split())
    encoding = max((match.encoding for match in matches), key=merit, default="utf_8")
    return data.decode(encoding, "replace").removeprefix("\ufeff").encode()


def parse_piece(table: Cells, selection: Selection) -> Piece:
    if table.sample.is_empty():
        return Piece(table.origin, NO_BARS, range(0))
    header, notes = table.header or [""] * table.sample.width, list(table.notes)
    if table.header or selection.columns:
        columns = named_columns(table, header, selection.columns)
    else:
        columns = unnamed_columns(table)
    extras = {f"column {name!r}": column_named(table, header, name) for name in selection.extras}
    used = {*columns.times, *columns.others.values(), *extras.values()}
    if unused := [n for i, n in enumerate(header) if n and n != "index" and i not in used]:
        notes.append(f"columns that are not used: {', '.join(unused)!r:.200}")

    cells = _numbers(table, columns, extras, notes)
    times, time_name = _times(table, cells, [header[index] for index in columns.times])
    cells = _finished(table, cells.with_columns(times), notes)
    if re.search(r"\([A-Z]{2,3}T\b|[-+]\d", time_name.replace("GMT", "")) and not zone_in(
        time_name
    ):
        notes.append(f"the zone in {time_name!r:.40} is not known; times without one are UTC")
    bars = np.empty(len(cells), BAR)
    for name in ("time", *VALUES):
        bars[name] = cells[name].to_numpy()
    values = {name: cells[f"column {name!r}"].to_numpy() for name in selection.extras}
    symbol = _symbol(table, cells) or table.symbol
    return Piece(
        table.origin, bars, cells[ROW].to_numpy(), values, symbol, notes, is_close(time_name)
    )


def _numbers(
    table: Cells, columns: Columns, extras: dict[str, int], notes: list[str]
) -> pl.DataFrame:
    """The columns that matter, without the rows that hold no bar, and with numbers or nulls."""
    wanted = columns.others | extras | {f"time {n}": i for n, i in enumerate(columns.times[:2])}
    values = [name for name in (*VALUES, *extras) if name in wanted]
    named = {name: pl.col(str(number)) for name, number in wanted.items()}
    cells = table.frame.select(ROW, as_text(pl.col(SURPLUS)).is_not_null(), **named)

    # Most files hold plain numbers only, and their text need never be in memory all at once.
    numbers = cells.with_columns(pl.col(values).cast(pl.Float64, strict=False)).collect()
    footed = isinstance(last := numbers["time 0"].last(), str) and not looks_like_time(last)
    if footed or any(numbers[name].has_nulls() for name in values):
        del numbers
        text = as_text(pl.col(values))
        cells = cells.with_columns(pl.when(~text.str.contains(_NO_VALUE)).then(text))
        numbers = parse_numbers(table.origin, _without_remarks(cells, notes), values)
    for row in numbers.filter(SURPLUS)[ROW][:1]:
        raise table.origin.error("this row has more cells than the first", row)
    return numbers.with_columns(pl.col(values).fill_nan(None))


def _without_remarks(cells: pl.LazyFrame, notes: list[str]) -> pl.DataFrame:
    """Pass over blank rows, a header that comes again, and a footer."""
    time = as_text(pl.col("time 0"))
    text = cells.filter(
        pl.any_horizontal(time.is_not_null(), pl.col(PRICES).is_not_null())
    ).collect()
    timed = time.str.contains(_TIME_LIKE).fill_null(False)
    digits = pl.col(PRICES).str.contains(r"^.{0,4}\d").fill_null(False)
    at_foot = (timed.cum_sum(reverse=True) == 0) & (pl.col(ROW) > pl.col(ROW).max() - _FOOTER_ROWS)
    footer = at_foot & timed.any() & (~time.str.contains(r"\d") | ~pl.all_horizontal(digits))
    remark = (~timed & ~pl.any_horizontal(digits)) | footer.fill_null(False)
    if len(remarks := text.filter(remark)):
        first = f"{remarks['time 0'][0] or remarks['open'][0]!r:.40}"
        notes.append(f"rows dropped that are not bars: {len(remarks):,}, the first being {first}")
    return text.filter(~remark)


def _times(table: Cells, cells: pl.DataFrame, names: list[str]) -> tuple[pl.Series, str]:
    """Give the times and their column's name. Dates may outlive Unix times in a spreadsheet."""
    try:
        return parse_times(
            table.origin, cells.rename({"time 0": "time"}), zone_in(names[0])
        ), names[0]
    except RoundedTimesError:
        if len(names) == 1:
            raise
        return parse_times(
            table.origin, cells.rename({"time 1": "time"}), zone_in(names[1])
        ), names[1]


def _finished(table: Cells, cells: pl.DataFrame, notes: list[str]) -> pl.DataFrame:
    """Drop rows without prices, which is how Yahoo marks a missing bar, and an unfinished bar."""
    priced = cells.filter(pl.any_horizontal(pl.col(PRICES).is_not_null()))
    if dropped := len(cells) - len(priced):
        notes.append(f"rows dropped that have no prices: {dropped:,}")
    unfinished = pl.any_horizontal(pl.col(PRICES).is_null())
    if "closed" in cells:
        unfinished |= as_text(pl.col("closed")).str.to_lowercase().is_in(["false", "0"])
    cells = priced.remove(unfinished & (pl.col("time") == pl.col("time").max()))
    if len(cells) < len(priced):
        notes.append("dropped the last bar, which is unfinished")
    for name in PRICES:
        require(table.origin, cells, cells[name], "a number such as 1234.5")
    if "volume" not in cells:
        notes.append("it has no volume column, so volumes are 0; --columns volume=NAME names one")
        return cells.with_columns(volume=0.0)
    if empty := cells["volume"].null_count():
        notes.append(f"missing volumes taken as 0: {empty:,}")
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
