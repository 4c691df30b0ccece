"""The cells of what has typed columns already: data frames and workbooks."""

from dataclasses import replace
from functools import partial
from typing import Any

import polars as pl

from paperpace.bar_files.cells import Cells, is_numbering
from paperpace.bar_files.csv_cells import HEAD_ROWS, find_table
from paperpace.bar_files.piece import Origin


def frame_cells(name: str, frame: Any) -> Cells:
    """A pandas frame is taken column by column, since polars' own conversion needs pyarrow."""
    if isinstance(frame, pl.DataFrame):
        return Cells.of(name, frame.lazy())
    flat = frame.reset_index(allow_duplicates=True)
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


def workbook_cells(name: str, data: bytes) -> Cells:
    """Read the first sheet. Below text, a column's numbers would be rounded to nine places."""
    read = partial(
        pl.read_excel,
        data,
        has_header=False,
        drop_empty_rows=False,
        drop_empty_cols=False,
        infer_schema_length=None,
    )
    head = read(read_options={"skip_rows": 0, "n_rows": HEAD_ROWS}).cast(pl.String).fill_null("")
    header, first, symbol = find_table(Origin(name), [list(row) for row in head.rows()])
    frame = read(read_options={"skip_rows": first}).lazy()
    return replace(Cells.of(name, frame, symbol, first + 1), header=header)
