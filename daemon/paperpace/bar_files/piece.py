"""What is asked of a file, and the bars that one table in it gives."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from paperpace.errors import InputError
from paperpace_strategies.features.bars import Bars

MAX_ROWS, MAX_CELLS, MAX_PIECES = 25_000_000, 500_000_000, 10_000  # In one file.


class Selection(NamedTuple):
    """What to read. Times are in Unix milliseconds; a negative one counts back from the end."""

    columns: Mapping[str, str] = {}  # The file's names for "time", "open" and so on.
    extras: Sequence[str] = ()  # Further columns of numbers.
    since: int | None = None
    until: int | None = None
    period: int | None = None  # To resample to.


class Origin(NamedTuple):
    """What to call a table and its rows in a message."""

    name: str
    unit: str = "row"

    def place(self, row: int | None = None) -> str:
        return self.name if row is None else f"{self.name}, {self.unit} {row}"

    def error(self, cause: str, row: int | None = None) -> InputError:
        return InputError(f"{self.place(row)}: {cause}")

    def check_size(self, rows: int, columns: int) -> None:
        if rows > MAX_ROWS or rows * columns > MAX_CELLS:
            limit = f"{MAX_ROWS:,} {self.unit}s or {MAX_CELLS:,} cells"
            raise self.error(f"over the limit of {limit}; split it into pieces")


class Piece(NamedTuple):
    """Bars in the table's order. `notes` say what was dropped or assumed."""

    origin: Origin
    bars: Bars
    rows: range | NDArray[np.uint32]
    extras: Mapping[str, NDArray[np.float64]] = {}
    symbol: str | None = None
    notes: Sequence[str] = ()
    at_close: bool = False  # The header says that the times are when bars close.
