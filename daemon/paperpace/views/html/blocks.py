"""The pieces that a document is laid out with."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Literal

from paperpace.times import format_time
from paperpace.views.charts.palette import Pen
from paperpace.views.html.markup import Html, join, tag

Tone = Literal["good", "bad", "warn", "info", "plain"]


def headline(subject: str, answer: str, *paragraphs: str) -> Html:
    """What comes first: what was studied, the answer in a few words, and then the detail."""
    detail = (tag("p", paragraph) for paragraph in paragraphs)
    return tag("header", tag("p", subject, class_="subject"), tag("h1", answer), *detail)


def section(title: str, *children: str | None) -> Html:
    return tag("section", tag("h2", title), *children)


def note(*text: str) -> Html:
    return tag("p", *text, class_="note")


def notice(text: str, tone: Tone) -> Html:
    return tag("p", text, class_=f"notice {tone}")


def grid(*charts: Html, small: bool = False) -> Html:
    """Side by side where there is room: two to a row, or up to four small ones."""
    return tag("div", *charts, class_="grid small" if small else "grid")


def table(headings: Sequence[str], rows: Iterable[Sequence[str]], text_columns: int = 1) -> Html:
    """The first columns hold words and the rest numbers. It scrolls sideways on a phone."""

    def row(cell: str, cells: Sequence[str]) -> Html:
        kinds = ["text"] * text_columns + [None] * len(cells)
        return tag("tr", *(tag(cell, c, class_=k) for c, k in zip(cells, kinds, strict=False)))

    body = tag("tbody", *(row("td", cells) for cells in rows))
    return tag("div", tag("table", tag("thead", row("th", headings)), body), class_="table")


def facts(pairs: Mapping[str, str]) -> Html:
    return tag("dl", *(join(tag("dt", key), tag("dd", value)) for key, value in pairs.items()))


def badge(text: str, tone: Tone = "plain") -> Html:
    return tag("span", text, class_=f"badge {tone}")


def named(name: str, pen: Pen) -> Html:
    """A name beside its line's colour."""
    return tag("span", name, class_=f"named {pen.dash}", style=f"--pen: {pen.colour}")


def number(value: float | None, spec: str) -> str:
    return "\N{EN DASH}" if value is None else format(value, spec)


def listed(names: Sequence[str]) -> str:
    """
    >>> listed(["a", "b", "c"])
    'a, b and c'
    """
    return " and ".join(filter(None, [", ".join(names[:-1]), names[-1]]))


def format_minute(milliseconds: int) -> str:
    """In UTC, with seconds only if there are any.

    >>> format_minute(1751706000000)
    '2025-07-05 09:00'
    """
    return format_time(milliseconds).replace("T", " ").removesuffix("Z").removesuffix(":00")
