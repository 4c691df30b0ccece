"""Colours. They are CSS variables, so that charts follow the light or dark theme."""

from collections.abc import Iterable
from itertools import cycle, product
from typing import NamedTuple

INK, MUTED, GOOD, BAD = "var(--ink)", "var(--muted)", "var(--good)", "var(--bad)"
DIVERGING = [[0, "var(--worse)"], [0.5, "var(--even)"], [1, "var(--better)"]]

_USUAL = ("fixed", "online", "rolling", "gated")
_COLOURS = [f"var(--series-{number})" for number in range(12)]


class Pen(NamedTuple):
    colour: str
    dash: str = "solid"


RULER = Pen(MUTED, "dot")
"""For what is compared against, such as the coin."""


def pens(names: Iterable[str]) -> dict[str, Pen]:
    """A pen for each name. The usual strategies always get the same ones."""
    names = list(names)
    order = dict.fromkeys([*_USUAL, *names] if {*names} & {*_USUAL} else names)
    styles = cycle(product(("solid", "dash", "dashdot"), _COLOURS))
    given = {name: Pen(colour, dash) for name, (dash, colour) in zip(order, styles, strict=False)}
    return {name: given[name] for name in names}
