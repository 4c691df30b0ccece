"""Reading numbers written as 1234.5, 1,234.5, 1.234,5 or 1 234,5. One file has one style."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import polars as pl
from numpy.typing import NDArray

from paperpace.bar_files.table import Origin, Table
from paperpace_strategies.features.bars import VALUES

_SPACING = "\\s'\N{RIGHT SINGLE QUOTATION MARK}"


class _Style(NamedTuple):
    decimal: str
    thousands: str

    def read(self, text: pl.Expr) -> pl.Expr:
        """Null where a cell does not fit the style."""
        marks = f"[{self.thousands}{_SPACING}]"
        grouped = rf"^-?[1-9]\d{{0,2}}({marks}\d{{3}})+([{self.decimal}]\d*)?$"
        fits = ~text.str.contains(marks) | text.str.contains(grouped)
        plain = text.str.replace_all(marks, "").str.replace(self.decimal, ".", literal=True)
        return pl.when(fits).then(plain.cast(pl.Float64, strict=False)).name.keep()


_POINT, _COMMA = _Style(".", ","), _Style(",", ".")


def parse_numbers(origin: Origin, text: pl.DataFrame) -> pl.DataFrame:
    """Read the columns named in `VALUES`."""
    numbers, rival = _readings(text.select(VALUES))
    for column in numbers:
        origin.require(text, column, "a number such as 1234.5")
    has_commas = text.select(pl.any_horizontal(pl.col(VALUES).str.contains(",").any())).item()
    if has_commas and not _failures(rival):
        for column, other in zip(numbers, rival, strict=True):
            agreed = column.set(column != other, None)
            origin.require(text, agreed, "1234.5, since a comma may mark decimals or thousands")
    return numbers


def sampled_numbers(table: Table, columns: Sequence[int]) -> NDArray[np.float64]:
    """Some of a table's cells, with NaN for what is not a number."""
    return _readings(table.sample[:, list(columns)])[0].to_numpy()


def _readings(text: pl.DataFrame) -> list[pl.DataFrame]:
    """The cells read in each style. The one that fits more of them comes first."""
    plain = text.cast(pl.Float64, strict=False)
    if _failures(plain) == _failures(text):
        return [plain, plain]
    return sorted((text.select(style.read(pl.all())) for style in (_POINT, _COMMA)), key=_failures)


def _failures(numbers: pl.DataFrame) -> int:
    return sum(numbers.null_count().row(0))
