"""The pieces that a document is laid out with."""

from collections.abc import Iterable, Mapping, Sequence

from paperpace.views.charts.palette import LineStyle
from paperpace.views.html.markup import Html, join, tag
from paperpace.views.wording import Tone

_LONG_HEADLINE = 70
_MOST_NARROW_COLUMNS = 4
_MOST_USUAL_COLUMNS = 8


def headline(subject: str, answer: str, *paragraphs: str | None) -> Html:
    """What comes first: what was studied, the answer in a few words, and then the detail."""
    detail = (tag("p", paragraph) for paragraph in paragraphs if paragraph)
    title = tag("h1", answer, class_="long" if len(answer) > _LONG_HEADLINE else None)
    return tag("header", tag("p", subject, class_="subject"), title, *detail)


def section(title: str, *children: str | None) -> Html:
    return tag("section", tag("h2", title), *children, data_key=title)


def folded(title: str, *children: str | None) -> Html:
    """A section that is closed until the reader opens it."""
    return tag("details", tag("summary", title), tag("div", *children), data_key=title)


def note(*text: str | None) -> Html:
    return tag("p", *text, class_="note")


def notice(text: str, tone: Tone) -> Html:
    return tag("p", text, class_=f"notice {tone}")


def captioned(title: str, how_to_read: str, *content: Html | None) -> Html:
    caption = tag("figcaption", tag("h3", title), note(how_to_read) if how_to_read else None)
    return tag("figure", caption, *content, data_key=title)


def grid(*children: Html | None) -> Html:
    """Two to a row where there is room."""
    return tag("div", *children, class_="grid") if any(children) else Html()


def stack(*children: Html | None) -> Html:
    """One above the other, in one place of a grid."""
    return tag("div", *children, class_="stack")


def table(
    headings: Sequence[str],
    rows: Iterable[Sequence[str]],
    text_columns: int = 1,
    labels: Sequence[str] = (),
) -> Html:
    """The first columns hold words and the rest numbers.

    Where it would not fit, each row becomes a card, whose cells carry the headings or `labels`.
    """
    kinds = ["text" if index < text_columns else None for index in range(len(headings))]

    def row(cells: Sequence[str]) -> Html:
        parts = zip(cells, kinds, labels or headings, strict=True)
        return tag("tr", *(tag("td", c, class_=kind, data_label=label) for c, kind, label in parts))

    head = tag("tr", *(tag("th", h, class_=kind) for h, kind in zip(headings, kinds, strict=True)))
    count = len(headings)
    size = "wide" if count > _MOST_USUAL_COLUMNS else "usual" * (count > _MOST_NARROW_COLUMNS)
    whole = tag("table", tag("thead", head), tag("tbody", *map(row, rows)))
    return tag("div", whole, class_=f"table {size}")


def facts(pairs: Mapping[str, str]) -> Html:
    return tag("dl", *(join(tag("dt", key), tag("dd", value)) for key, value in pairs.items()))


def badge(text: str, tone: Tone = "plain") -> Html:
    return tag("span", text, class_=f"badge {tone}")


def named(name: str, style: LineStyle) -> Html:
    """A name beside a sample of its line."""
    return tag("span", name, class_=f"named {style.stroke}", style=f"--colour: {style.colour}")


def with_aside(main: str, aside: str | None) -> Html:
    """A table's cell with a second, smaller line."""
    return join(main, " ", tag("small", aside)) if aside else join(main)
