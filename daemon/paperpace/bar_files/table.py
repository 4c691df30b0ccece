"""A file's cells, before anything is known about what they mean."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple, Self

import polars as pl

from paperpace.errors import InputError

ROW = "row"
SURPLUS = "surplus"
MAX_ROWS = 25_000_000
_SAMPLE_ROWS = 1000


class Origin(NamedTuple):
    """What to call a table and its rows in a message."""

    name: str
    unit: str = "row"

    def place(self, row: int) -> str:
        return f"{self.name}, {self.unit} {row}"

    def error(self, cause: str, row: int | None = None) -> InputError:
        return InputError(f"{self.name if row is None else self.place(row)}: {cause}")

    def check_length(self, rows: int) -> None:
        if rows > MAX_ROWS:
            raise self.error(f"over the limit of {MAX_ROWS:,} {self.unit}s; split it into pieces")

    def require(self, cells: pl.DataFrame, values: pl.Series, expected: str) -> pl.Series:
        """Give `values`, read from the column of that name, unless one could not be read."""
        if values.has_nulls():
            row = cells.row(values.is_null().arg_max() or 0, named=True)
            found = "empty" if row[values.name] is None else f"{row[values.name]!r:.40}"
            raise self.error(f"{values.name} is {found}; expected {expected}", row[ROW])
        return values


@dataclass(frozen=True)
class Table:
    """The columns of `cells` are "0", "1" and so on, then `ROW`, which numbers the rows.

    A last column, `SURPLUS`, holds whatever a row has beyond the others.
    """

    origin: Origin
    cells: pl.LazyFrame
    header: list[str] | None
    symbol: str | None = None

    @classmethod
    def of(cls, name: str, frame: pl.LazyFrame, symbol: str | None = None) -> Self:
        """Columns that are only numbered, as pandas names them by default, have no header."""
        names = frame.collect_schema().names()
        cells = (
            frame.rename({name: str(index) for index, name in enumerate(names)})
            .with_row_index(ROW, offset=1)
            .with_columns(pl.lit(None).alias(SURPLUS))
        )
        return cls(Origin(name), cells, None if is_numbering(names) else names, symbol)

    @cached_property
    def sample(self) -> pl.DataFrame:
        """The first rows that hold anything, as text."""
        cells = self.cells.drop(ROW, SURPLUS)
        text = cells.select(
            as_text(pl.col(name)) if _is_plain(kind) else pl.lit(None, pl.String).alias(name)
            for name, kind in cells.collect_schema().items()
        )
        filled = pl.any_horizontal(pl.all().is_not_null())
        sample = text.head(_SAMPLE_ROWS).filter(filled).collect()
        return sample if len(sample) else text.filter(filled).head(_SAMPLE_ROWS).collect()


def _is_plain(kind: pl.DataType) -> bool:
    return not kind.is_nested() and kind not in (pl.Binary, pl.Duration, pl.Object)


def as_text(cells: pl.Expr) -> pl.Expr:
    text = cells.cast(pl.String).str.strip_chars()
    return pl.when(text != "").then(text).name.keep()


def is_numbering(names: list[str]) -> bool:
    numbers = [name for name in names if name.isdigit()]
    return len(numbers) >= len(names) - 2 and numbers[:3] == ["0", "1", "2"]
