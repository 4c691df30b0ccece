"""A table's cells, before anything is known about what they mean."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import Self

import polars as pl

from paperpace.bar_files.piece import Origin

ROW, SURPLUS = "row", "surplus"
MAX_COLUMNS = 2000
_SAMPLE_ROWS = 1000


@dataclass(frozen=True)
class Cells:
    """The columns of `frame` are "0", "1" and so on, and `ROW`, which numbers the rows.

    A last column, `SURPLUS`, holds whatever a row has beyond the others.
    """

    origin: Origin
    frame: pl.LazyFrame
    header: list[str] | None
    symbol: str | None = None
    notes: list[str] = field(default_factory=list)

    @classmethod
    def of(cls, name: str, frame: pl.LazyFrame, symbol: str | None = None, first: int = 1) -> Self:
        """Columns that are only numbered, as pandas names them by default, have no header."""
        names = frame.collect_schema().names()
        Origin(name).check_size(frame.select(pl.len()).collect().item(), len(names))
        numbered = frame.rename({name: str(index) for index, name in enumerate(names)})
        frame = numbered.with_row_index(ROW, first).with_columns(pl.lit(None).alias(SURPLUS))
        return cls(Origin(name), frame, None if is_numbering(names) else names, symbol)

    @cached_property
    def sample(self) -> pl.DataFrame:
        """The first rows that hold anything, as text."""
        cells = self.frame.drop(ROW, SURPLUS)
        text = cells.select(
            as_text(pl.col(name)) if _is_plain(kind) else pl.lit(None, pl.String).alias(name)
            for name, kind in cells.collect_schema().items()
        )
        return text.head(_SAMPLE_ROWS).filter(pl.any_horizontal(pl.all().is_not_null())).collect()

    def note(self, text: str) -> None:
        """Say what was dropped or assumed."""
        self.notes.append(text)

    def first(self, column: int) -> str:
        return str(self.sample[:, column].drop_nulls().first() or "")


def _is_plain(kind: pl.DataType) -> bool:
    return not kind.is_nested() and kind not in (pl.Binary, pl.Duration, pl.Object)


def as_text(cells: pl.Expr) -> pl.Expr:
    text = cells.cast(pl.String).str.strip_chars()
    return pl.when(text != "").then(text).name.keep()


def is_numbering(names: list[str]) -> bool:
    numbers = [name for name in names if name.isdigit()]
    return len(numbers) >= len(names) - 2 and numbers[:3] == ["0", "1", "2"]


def require(origin: Origin, cells: pl.DataFrame, values: pl.Series, expected: str) -> pl.Series:
    """Give `values`, read from the column of that name, unless one could not be read."""
    if values.has_nulls():
        row = cells.row(values.is_null().arg_max() or 0, named=True)
        found = "missing" if row[values.name] is None else f"{row[values.name]!r:.40}"
        raise origin.error(f"{values.name} is {found}; expected {expected}", row[ROW])
    return values
