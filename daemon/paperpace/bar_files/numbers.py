"""Reading numbers written as 1234.5, $1,234.5, 1.234,5 € or 1.2K. One file has one style."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import polars as pl
from numpy.typing import NDArray

from paperpace.bar_files.cells import Cells, require
from paperpace.bar_files.piece import Origin

_SPACING = "\\s'\N{RIGHT SINGLE QUOTATION MARK}"
_CURRENCY = r"([A-Z]{0,2}\p{Sc}|USDT?|EUR|GBP|CHF|JPY|zł|kr|[元円원])"
_POWERS = {"K": "e3", "k": "e3", "M": "e6", "B": "e9", "T": "e12", "万": "e4", "亿": "e8"}


class _Style(NamedTuple):
    decimal: str
    thousands: str

    def read(self, text: pl.Expr) -> pl.Expr:
        """Null where a cell does not fit the style. India groups digits as 12,34,567."""
        text = text.str.replace(rf"^{_CURRENCY}\s*|\s*{_CURRENCY}$", "")
        text = text.str.replace(r"\s+(\D)$", "$1").str.replace_many(_POWERS)
        marks = f"[{self.thousands}{_SPACING}]"
        grouped = (
            rf"^-?[1-9]\d{{0,2}}({marks}\d{{2,3}})*{marks}\d{{3}}([{self.decimal}]\d*)?(e\d+)?$"
        )
        fits = ~text.str.contains(marks) | text.str.contains(grouped)
        plain = text.str.replace_all(marks, "").str.replace(self.decimal, ".", literal=True)
        return pl.when(fits).then(plain.cast(pl.Float64, strict=False)).name.keep()


_POINT, _COMMA = _Style(".", ","), _Style(",", ".")


def parse_numbers(origin: Origin, text: pl.DataFrame, names: list[str]) -> pl.DataFrame:
    """Read the named columns. An empty cell stays null."""
    numbers, rival = _readings(text.select(names))
    has_commas = text.select(pl.any_horizontal(pl.col(names).str.contains(",").any())).item()
    for column, other in zip(numbers, rival, strict=True):
        empty = text[column.name].is_null()
        require(origin, text, column.set(empty, 0), "a number such as 1234.5")
        if has_commas and _failures(rival) == _failures(numbers):
            agreed = column.set(column.ne_missing(other), None).set(empty, 0)
            require(origin, text, agreed, "1234.5, since a comma may mark decimals or thousands")
    return text.with_columns(numbers)


def sampled_numbers(table: Cells, columns: Sequence[int]) -> NDArray[np.float64]:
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
