"""Getting the cells of each kind of file, and of a data frame."""

import re
from collections.abc import Iterable
from dataclasses import replace
from functools import partial
from typing import Any

import polars as pl

from paperpace.bar_files.cells import Cells, is_numbering
from paperpace.bar_files.csv_cells import HEAD_BYTES, HEAD_ROWS, csv_cells, find_table
from paperpace.bar_files.json_cells import json_cells
from paperpace.bar_files.names import prices_named
from paperpace.bar_files.piece import Origin
from paperpace.bar_files.unpack import WORKBOOKS

_JSON = re.compile(rb'\s*(\{|\[\s*[-\[\]{"\d])')
_ENCODINGS = "utf_8 utf_16 utf_16_le utf_32 gb18030 big5 cp932 cp949 cp1250 cp1251 cp1252 cp1254"


def file_cells(name: str, data: bytes) -> Iterable[Cells]:
    if data.startswith(b"PAR1"):
        return [Cells.of(name, pl.scan_parquet(data))]
    if data.startswith(b"ARROW1"):
        return [Cells.of(name, pl.scan_ipc(data))]
    if data.startswith(WORKBOOKS):
        return [_workbook_cells(name, data)]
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


def _workbook_cells(name: str, data: bytes) -> Cells:
    """The bars are read apart from the text above them, which would round them to nine places."""
    whole: Any = {"drop_empty_rows": False, "drop_empty_cols": False, "infer_schema_length": None}
    read: Any = partial(pl.read_excel, data, has_header=False, raise_if_empty=False, **whole)
    sheets = read(sheet_id=0, read_options={"skip_rows": 0, "n_rows": HEAD_ROWS})
    heads = {key: head.cast(pl.String).fill_null("").rows() for key, head in sheets.items()}
    sheet = max(heads, key=lambda key: any(prices_named(row) >= 3 for row in heads[key]))
    header, first, symbol = find_table(Origin(name), list(map(list, heads[sheet])))
    frame = read(sheet_name=sheet, read_options={"skip_rows": first}).lazy()
    notes = [f"only the sheet {sheet!r} is read"] if len(sheets) > 1 else []
    return replace(Cells.of(name, frame, symbol, first + 1), header=header, notes=notes)


def frame_cells(name: str, frame: Any) -> Cells:
    """A pandas frame is taken column by column, since polars' own conversion needs pyarrow."""
    if isinstance(frame, pl.DataFrame):
        return Cells.of(name, frame.lazy())
    counts_rows = type(frame.index).__name__ == "RangeIndex"
    flat = frame if counts_rows else frame.reset_index(allow_duplicates=True)
    names = [" ".join(map(str, n)).strip() if isinstance(n, tuple) else str(n) for n in flat]
    columns = {str(index): _from_pandas(column) for index, (_, column) in enumerate(flat.items())}
    cells = Cells.of(name, pl.LazyFrame(columns))
    return replace(cells, header=None if is_numbering(names) else names)


def _from_pandas(column: Any) -> pl.Series:
    if column.dtype.kind == "M":
        times = pl.Series(column.to_numpy("datetime64[ms]"))
        return times.dt.replace_time_zone("UTC") if column.dt.tz else times
    if column.dtype.kind in "biuf":
        return pl.Series(column.to_numpy("float64" if column.hasnans else None))
    return pl.Series(list(map(str, column)), dtype=pl.String)
