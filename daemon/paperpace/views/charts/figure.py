"""A chart of lines over one x axis, as the scripts in `html/static` draw it."""

import json
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from paperpace.views.charts.palette import LineStyle
from paperpace.views.html.blocks import captioned
from paperpace.views.html.markup import Html, tag

# Looking a number up is several times as fast as writing it, and a year has two million.
_SMALL = 9999
_SMALL_NUMBERS = np.array([str(number) for number in range(-_SMALL, _SMALL + 1)], object)


class Tick(NamedTuple):
    at: float
    label: str
    reading: str
    """How the value reads when the reader is on it."""


class Axis(NamedTuple):
    title: str = ""
    digits: int = 0
    """How many are shown after the point, or in all on a logarithmic axis."""
    log: bool = False
    """If so, the values are given as natural logarithms."""
    percent: bool = False
    name: str = ""
    """What stands before the x value that is being read."""
    ticks: Sequence[Tick] | None = None
    """One for every value, in place of round ones."""
    period: int = 0
    """The length of a bar, if the values are the times of bars."""
    opening_span: int = 0
    """How much time is shown at first, if not all."""

    @property
    def step(self) -> float:
        """What values are rounded to."""
        return 10.0 ** -(self.digits + 2 * self.log)


class Line(NamedTuple):
    """Its arrays have a value for each x, or NaN. They may end early."""

    name: str
    values: ArrayLike
    style: LineStyle
    margins: ArrayLike | None = None
    """Half the height of a band around it."""
    sides: ArrayLike | None = None
    """Makes it a series of trades: 1 for a purchase and -1 for a sale."""
    reference: bool = False
    """Whether it stays when others are singled out."""


class Guide(NamedTuple):
    """A labelled straight line across a chart."""

    at: float
    text: str = ""


class Figure(NamedTuple):
    x: Axis
    y: Axis
    xs: ArrayLike
    lines: Sequence[Line]
    levels: Sequence[Guide] = ()
    marks: Sequence[Guide] = ()
    """Upright, where `levels` lie flat."""
    gaps: ArrayLike | None = None
    """The most bars in a row missing since the x before. Lines break where that would show."""
    family: str = "strategies"
    """Singling out a line does so in all the figures of its family."""
    opening_point: int | None = None
    """The index of the x whose values are shown at first, if not the last."""


def chart(title: str, how_to_read: str, figure: Figure) -> Html | None:
    """The figure under its caption, or None if it has no two points to join."""
    count = np.size(figure.xs)
    lines = [line for line in figure.lines if _can_be_seen(line)]
    if count < 2 or not lines:
        return None

    def packed(values: ArrayLike | None, step: float) -> dict[str, object] | None:
        return None if values is None else {"step": step, "packed": pack(values, step, count)}

    written = figure._asdict() | {
        "x": figure.x._asdict(),
        "y": figure.y._asdict(),
        "xs": packed(figure.xs, _time_step(figure) if figure.x.period else figure.x.step),
        "gaps": packed(figure.gaps, 1),
        "levels": [level._asdict() for level in figure.levels],
        "marks": [mark._asdict() for mark in figure.marks],
        "lines": [
            {"name": line.name, "reference": line.reference, **line.style._asdict()}
            | {"values": packed(line.values, figure.y.step), "sides": packed(line.sides, 1)}
            | {"margins": packed(line.margins, figure.y.step)}
            for line in lines
        ],
    }
    text = json.dumps(written, separators=(",", ":"), allow_nan=False)
    return captioned(title, how_to_read, tag("line-chart", figure=text))


def pack(values: ArrayLike, step: float, count: int) -> str:
    """Write `count` values as changes in whole steps, with nothing for one that is unknown.

    Neighbours differ little, so this is what lets a report hold every bar of a year.

    >>> pack([1.5, 1.7, np.nan, 1.6], 0.1, 5)
    '15 2  -1 '
    """
    steps = np.rint(np.asarray(values, float) / step)
    known = np.flatnonzero(np.isfinite(steps))
    changes = np.diff(steps[known], prepend=0)
    small = np.abs(changes) <= _SMALL
    words = np.full(count, "", object)
    words[known[small]] = _SMALL_NUMBERS[changes[small].astype(int) + _SMALL]
    words[known[~small]] = [str(int(change)) for change in changes[~small].tolist()]
    return " ".join(words.tolist())


def _can_be_seen(line: Line) -> bool:
    return bool(np.isfinite(line.values).sum() >= (2 if line.sides is None else 1))


def _time_step(figure: Figure) -> int:
    return int(np.gcd.reduce(np.asarray(figure.xs, np.int64)))
