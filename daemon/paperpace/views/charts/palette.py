"""How lines look. Colours are CSS variables, so that charts follow the light or dark theme."""

from collections.abc import Iterable
from itertools import cycle, product
from typing import Literal, NamedTuple

_USUAL = ("fixed", "online", "rolling", "gated", "auto")
_COLOURS = [f"var(--series-{number})" for number in range(12)]

Stroke = Literal["solid", "dashed", "dotted", "wide", "points"]


class LineStyle(NamedTuple):
    colour: str
    stroke: Stroke = "solid"


REFERENCE = LineStyle("var(--muted)", "dotted")
"""For what is compared against, such as buying and holding."""
PLAIN = LineStyle("var(--ink)")
_STROKES: tuple[Stroke, ...] = ("solid", "dashed", "dotted")


def line_styles(names: Iterable[str]) -> dict[str, LineStyle]:
    """A style for each name. The usual strategies always get the same ones.

    `fixed` is wide, because a strategy that has yet to update draws the same line over it.
    """
    names = list(names)
    order = dict.fromkeys([*_USUAL, *names] if {*names} & {*_USUAL} else names)
    styles = (LineStyle(colour, stroke) for stroke, colour in cycle(product(_STROKES, _COLOURS)))
    given = dict(zip(order, styles, strict=False)) | {"fixed": LineStyle(_COLOURS[0], "wide")}
    return {name: given[name] for name in names}


def ordered_styles(count: int) -> list[LineStyle]:
    """From warm to cool, for lines that have an order."""
    hues = (30 + 270 * index // max(count - 1, 1) for index in range(count))
    return [LineStyle(f"oklch(0.68 0.16 {hue})") for hue in hues]
