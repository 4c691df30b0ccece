"""Plotly figures, written as plotly.js reads them. The theme is in `static/charts.js`.

Arrays may be numpy's, with NaN for no value. Strings stay text, but for `Html` and the values of
`hovertemplate` and `texttemplate`: never write a name into those, but refer to it, as in `%{y}`.
"""

import json
import math
import textwrap
from collections.abc import Sequence
from html import escape
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import ArrayLike

from paperpace.views.charts.palette import DIVERGING, INK, RULER, Pen
from paperpace.views.charts.thinning import extremes
from paperpace.views.html.markup import Html, tag

Json: TypeAlias = dict[str, Any]

POINTS = 1200
_VERBATIM = ("hovertemplate", "texttemplate", "legendgroup")
_MOST_LABELLED_COLUMNS = 7
_LABEL_WIDTH = 20


def chart(title: str, how_to_read: str, traces: Sequence[Json], **layout: Any) -> Html:
    """A figure under its caption. Each `legendgroup` gets a button that singles it out."""
    figure = json.dumps(_plain({"data": traces, "layout": layout}), separators=(",", ":"))
    caption = tag("figcaption", tag("h3", title), tag("p", how_to_read) if how_to_read else None)
    return tag("figure", caption, tag("plotly-chart", figure=figure))


def line(name: str, x: ArrayLike, y: ArrayLike, pen: Pen, most: int = POINTS, **more: Any) -> Json:
    """A line of at most `most` points. `more` adds attributes of a scatter trace."""
    values = np.asarray(y, float)
    kept = extremes(values, most)
    return {
        "name": name,
        "legendgroup": name,
        "mode": "lines",
        "x": np.asarray(x)[kept],
        "y": values[kept],
        "line": {"color": pen.colour, "dash": pen.dash},
    } | more


def level(y: float, text: str) -> Json:
    """A labelled horizontal rule, for a layout's `shapes`."""
    return {
        "type": "line",
        "xref": "paper",
        **{"x0": 0, "x1": 1, "y0": y, "y1": y},
        "line": {"color": RULER.colour, "dash": RULER.dash, "width": 1},
        "label": {"text": text, "textposition": "start", "yanchor": "bottom"},
    }


def axis(title: str, **more: Any) -> Json:
    return {"title": {"text": title}} | more


def heat_map(
    title: str,
    how_to_read: str,
    values: ArrayLike,
    *,
    rows: Sequence[str],
    columns: Sequence[str],
    spec: str = "+.4f",
    reach: float | None = None,
    x_title: str = "",
    y_title: str = "",
) -> Html:
    """Blue above zero and red below, fully so at `reach`, by default the largest value."""
    z = np.asarray(values, float)
    reach = reach or float(np.abs(z[np.isfinite(z)]).max(initial=0)) or 1.0
    labelled = len(columns) <= _MOST_LABELLED_COLUMNS
    trace = {
        "type": "heatmap",
        **{"x": columns, "y": rows, "z": z, "zmin": -reach, "zmax": reach, "xgap": 1, "ygap": 1},
        "text": [[format(v, spec) if math.isfinite(v) else "" for v in row] for row in z],
        "texttemplate": "%{text}" if labelled else "",
        "textfont": {"color": INK},
        "hovertemplate": "%{y}, %{x}: %{text}<extra></extra>",
        "hoverongaps": False,
        "colorscale": DIVERGING,
        "showscale": not labelled,
        "colorbar": {"thickness": 8, "outlinewidth": 0, "nticks": 5, "ypad": 0},
    }
    plain = {"type": "category", "showgrid": False, "fixedrange": True}
    return chart(
        title,
        how_to_read,
        [trace],
        height=max(50 + 30 * len(rows) + 24 * bool(x_title), 120),
        hovermode="closest",
        xaxis=axis(x_title, **plain, tickangle="auto" if labelled else 0),
        yaxis=axis(y_title, **plain, autorange="reversed", tickvals=rows, ticktext=_wrapped(rows)),
    )


def _wrapped(labels: Sequence[str]) -> list[Html]:
    """A long label would leave no room for the cells."""
    lines = (textwrap.wrap(label, _LABEL_WIDTH, max_lines=2, placeholder="…") for label in labels)
    return [Html("<br>".join(map(_plain, each))) for each in lines]


def _plain(value: Any) -> Any:
    """Plotly reads tags in its labels, and JSON has no NaN. Floats lose digits that no one sees."""
    match value:
        case float():
            return float(f"{value:.6g}") if math.isfinite(value) else None
        case str() if not isinstance(value, Html):
            return escape(value, quote=False)
        case dict():
            return {k: v if k in _VERBATIM else _plain(v) for k, v in value.items()}
        case list() | tuple() | range():
            return [_plain(item) for item in value]
        case np.ndarray() | np.generic():
            return value.tolist() if value.dtype.kind == "i" else _plain(value.tolist())
    return value
