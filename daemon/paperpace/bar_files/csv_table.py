"""Finding the table in a CSV file: its separator, its header if it has one, and its first row."""

import csv
import re

import polars as pl

from paperpace.bar_files.columns import names_prices
from paperpace.bar_files.instants import looks_like_time
from paperpace.bar_files.table import ROW, SURPLUS, Origin, Table, is_numbering

_SEPARATORS = "\t;|,"  # A comma comes last, because it may be a decimal mark.
_HEAD_LINES = 100
_HEAD_BYTES = 1 << 16
_FEWEST_COLUMNS, _MOST_COLUMNS = 5, 2000
_NUMBER = re.compile(r"[-+]?[\d.,\s]*\d([eE][-+]?\d+)?")
_WEB_PAGE = re.compile(rb"\s*<(!doctype|html)", re.IGNORECASE)


def csv_table(name: str, data: bytes) -> Table:
    origin = Origin(name, "line")
    if _WEB_PAGE.match(data):
        raise origin.error("this is a web page, not a file of bars")
    if b"\r" in data:
        data = data.replace(b"\r\n", b"\n").replace(b"\r", b"\n")
    origin.check_length(data.count(b"\n"))
    lines = data[:_HEAD_BYTES].decode(errors="replace").split("\n")[:_HEAD_LINES]
    if "\0" in lines[0] or not (found := _find_top(lines)):
        raise origin.error(
            "found no table of bars; expected UTF-8 CSV, JSON, Parquet or Feather "
            "with time, open, high, low, close and volume"
        )
    top, separator = found
    rows = [_cells(line, separator) for line in lines]

    if len(rows[top]) > _MOST_COLUMNS:
        raise origin.error(f"over the limit of {_MOST_COLUMNS:,} columns", top + 1)

    header, first = None, top
    if is_numbering(rows[top]) or not _holds_values(rows[top]):
        header = None if is_numbering(rows[top]) else rows[top]
        # Below the names, yfinance writes rows for the ticker and the index, and people add units.
        below = range(top + 1, len(rows))
        first = next((line for line in below if _holds_values(rows[line])), top + 1)
        # Pieces joined with cat may begin with one that has no header.
        first = next((line for line in range(top) if _is_a_bar(rows[line])), first)
    tickers = (row for row in rows[:first] if row is not header and row[:1] == ["Ticker"])
    symbol = next((cell for row in tickers for cell in row[1:] if cell), None)

    # One column too many, to catch a row whose cells have shifted.
    columns = [*map(str, range(len(rows[top]))), SURPLUS]
    cells = pl.scan_csv(
        data,
        has_header=False,
        skip_lines=first,
        separator=separator,
        schema=dict.fromkeys(columns, pl.String),
        missing_columns="insert",
        encoding="utf8-lossy",
        truncate_ragged_lines=True,
    ).with_row_index(ROW, offset=first + 1)
    return Table(origin, cells, header, symbol)


def _find_top(lines: list[str]) -> tuple[int, str] | None:
    """Give the index and separator of the table's first line. Titles may stand above it."""
    wide = None
    for index, line in enumerate(lines):
        for separator in _SEPARATORS:
            cells = _cells(line, separator)
            if names_prices(cells):
                return index, separator
            if len(list(filter(None, cells))) >= _FEWEST_COLUMNS:
                wide = wide or (index, separator)
    return wide


def _cells(line: str, separator: str) -> list[str]:
    cells = next(csv.reader([line], delimiter=separator, skipinitialspace=True))
    return [cell.strip() for cell in cells]


def _is_a_bar(cells: list[str]) -> bool:
    numbers = sum(bool(_NUMBER.fullmatch(cell)) for cell in cells)
    return numbers >= _FEWEST_COLUMNS and any(map(looks_like_time, cells))


def _holds_values(cells: list[str]) -> bool:
    return any(_NUMBER.fullmatch(cell) or looks_like_time(cell) for cell in cells)
