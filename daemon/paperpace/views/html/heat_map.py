"""A table whose cells are coloured by their values."""

import math
from collections.abc import Callable, Sequence

import numpy as np
from numpy.typing import ArrayLike

from paperpace.views.html.blocks import captioned, note
from paperpace.views.html.markup import Html, tag

_MOST_COLUMNS = 5  # As many as fit a phone. The rest go on in further tables.


def heat_map(
    title: str,
    how_to_read: str,
    values: ArrayLike,
    *,
    rows: Sequence[str],
    columns: Sequence[str],
    shown: Callable[[float], str] = "{:+.4f}".format,
    reach: float | None = None,
    x_title: str = "",
    y_title: str = "",
) -> Html:
    """Blue above zero and red below, fully so at `reach`, by default the largest value."""
    cells = np.asarray(values, float)
    full = reach or float(np.abs(cells[np.isfinite(cells)]).max(initial=0)) or 1.0

    def cell(value: float) -> Html:
        if not math.isfinite(value):
            return tag("td")
        tone, strength = "better" if value > 0 else "worse", min(abs(value) / full, 1)
        return tag("td", shown(value), class_=tone, style=f"--strength: {strength:.0%}")

    def table(part: slice) -> Html:
        head = tag("tr", tag("th", y_title), *(tag("th", name) for name in columns[part]))
        body = (
            tag("tr", tag("th", name, scope="row"), *map(cell, row[part]))
            for name, row in zip(rows, cells, strict=True)
        )
        return tag("table", tag("thead", head), tag("tbody", *body))

    width = math.ceil(len(columns) / math.ceil(len(columns) / _MOST_COLUMNS))
    tables = (table(slice(first, first + width)) for first in range(0, len(columns), width))
    across = note(f"Across: {x_title}") if x_title else None
    return captioned(title, how_to_read, across, tag("div", *tables, class_="heat"))
