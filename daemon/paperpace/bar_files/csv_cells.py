"""Finding the table in a CSV file: its separator, its header if it has one, and its first row."""

import csv
import re

import polars as pl

from paperpace.bar_files.cells import MAX_COLUMNS, ROW, SURPLUS, Cells, is_numbering
from paperpace.bar_files.instants import looks_like_time
from paperpace.bar_files.names import prices_named
from paperpace.bar_files.piece import Origin

HEAD_ROWS, HEAD_BYTES = 100, 1 << 16
_SEPARATORS = "\t;|,"  # A comma comes last, because it may be a decimal mark.
_FEWEST_COLUMNS = 5
_NUMBER = re.compile(r"[-+$€£¥₹]?[\d.,\s]*\d([eE][-+]?\d+)?")


def csv_cells(name: str, data: bytes) -> Cells:
    origin, notes = Origin(name, "line"), []
    if re.match(rb"(?i)\s*<(!doctype|html)", data):
        raise origin.error("this is a web page, not a file of bars")
    data = data.replace(b"\r\n", b"\n").replace(b"\r", b"\n")
    lines = data[:HEAD_BYTES].decode(errors="replace").split("\n")[:HEAD_ROWS]
    # Each line has its own separator, because TongDaXin's header has another than its rows.
    separators = [_separator(line) for line in lines]
    rows = list(map(_split, lines, separators))
    header, first, symbol = find_table(origin, rows)
    separator, width = separators[first], len(header or rows[first])
    if width > MAX_COLUMNS:
        raise origin.error(f"over the limit of {MAX_COLUMNS:,} columns")
    origin.check_size(data.count(b"\n"), width)

    *_, before, last = ["", *data[-HEAD_BYTES:].decode(errors="replace").split("\n")]
    if last.strip() and len(_split(last, separator)) < min(len(_split(before, separator)), width):
        data = data[: data.rindex(b"\n")]
        notes.append(f"dropped the last line, which is cut short: {last!r:.40}")

    # One column too many, to catch a row whose cells have shifted.
    frame = pl.scan_csv(
        data,
        has_header=False,
        skip_lines=first,
        separator=separator,
        schema=dict.fromkeys([*map(str, range(width)), SURPLUS], pl.String),
        missing_columns="insert",
        encoding="utf8-lossy",
        truncate_ragged_lines=True,
    )
    return Cells(origin, frame.with_row_index(ROW, first + 1), header, symbol, notes)


def find_table(origin: Origin, rows: list[list[str]]) -> tuple[list[str] | None, int, str | None]:
    """Give the header, the index of the first bar, and any symbol. Titles may stand above them."""
    named = (index for index, row in enumerate(rows) if prices_named(row) >= 3)
    wide = (index for index, row in enumerate(rows) if sum(map(bool, row)) >= _FEWEST_COLUMNS)
    if (top := next(named, next(wide, None))) is None:
        raise origin.error(
            "found no table of bars; expected CSV, JSON, Parquet, Feather or a workbook "
            "with time, open, high, low and close"
        )
    if _values_in(rows[top]) and not is_numbering(rows[top]) and prices_named(rows[top]) < 3:
        return None, top, None
    # Below the names, yfinance writes rows for the ticker and the index, and people add units.
    # Pieces joined with cat may begin with one that has no header.
    above = (i for i in range(top) if _values_in(rows[i]) >= _FEWEST_COLUMNS)
    below = (i for i in range(top + 1, len(rows)) if _values_in(rows[i]) and rows[i][0] != "Ticker")
    if (first := next(above, next(below, None))) is None:
        raise origin.error("found no bars")
    tickers = (row for row in rows[top + 1 : first] if row[:1] == ["Ticker"])
    symbol = next((cell for row in tickers for cell in row[1:] if cell), None)
    return None if is_numbering(rows[top]) else rows[top], first, symbol


def _separator(line: str) -> str:
    wide = (mark for mark in _SEPARATORS if len(_split(line, mark)) >= _FEWEST_COLUMNS - 1)
    return next(wide, ",")


def _split(line: str, separator: str) -> list[str]:
    cells = next(csv.reader([line], delimiter=separator, skipinitialspace=True))
    return [cell.strip() for cell in cells]


def _values_in(row: list[str]) -> int:
    return sum(bool(_NUMBER.fullmatch(cell)) or looks_like_time(cell) for cell in row)
