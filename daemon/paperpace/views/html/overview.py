"""All of a daemon's streams, side by side."""

import math
from collections.abc import Callable, Sequence
from typing import NamedTuple
from urllib.parse import urlencode

from paperpace.status import Status
from paperpace.stream import Stream
from paperpace.views import health
from paperpace.views.html.blocks import badge, headline, note, section, table, with_aside
from paperpace.views.html.markup import Html, join, tag
from paperpace.views.strategies import best_memory, leader
from paperpace.views.wording import (
    STREAM_FLAGS,
    UNKNOWN,
    counted,
    number,
    percent,
)
from paperpace_strategies.evaluation.conclusion import span_of
from paperpace_strategies.evaluation.summary import Answer
from paperpace_strategies.evaluation.verdict import HEADLINES

ROWS = 100
_RANKS = {condition: rank for rank, condition in enumerate(health.LABELS)}


class OverviewQuery(NamedTuple):
    """Which streams to list, and how. Its fields are those of the page's address."""

    q: str = ""
    """Words that must all be found in a stream's row."""
    sort: str = ""
    """A heading in lower case, after a minus sign for the reverse order."""
    page: int = 1


class _Figures(NamedTuple):
    """Of a stream's leading strategy."""

    strategy: str | None = None
    skill: float | None = None
    margin: float | None = None
    net: float | None = None
    live: float | None = None


def _largest_first(value: float | None) -> float:
    return math.inf if value is None else -value


_ORDERS: dict[str, Callable[[Status], tuple[bool, str] | float | str]] = {
    "Stream": lambda s: str(s.stream),
    "Health": lambda s: _RANKS[s.condition],
    "Winner": lambda s: (not _winner(s), _winner(s) or s.answer),
    "Skill": lambda s: _largest_first(_figures(s).skill),
    "Pace": lambda s: _largest_first((bars := best_memory(s)) and bars * s.period),
    "Return": lambda s: _largest_first(_figures(s).net),
    "Live return": lambda s: _largest_first(_figures(s).live),
    "Bars": lambda s: -s.scored,
}


def overview(statuses: Sequence[Status], asked: OverviewQuery) -> Html:
    words = asked.q.casefold().split()
    rows = [status for status in statuses if not words or _matches(status, words)]
    order = _ORDERS.get(asked.sort.removeprefix("-").capitalize(), _ORDERS["Health"])
    rows.sort(key=order)
    if asked.sort.startswith("-"):  # Those with no value stay at the end.
        rows.reverse()
        rows.sort(key=lambda status: order(status) == math.inf)
    page = min(max(asked.page, 1), max(math.ceil(len(rows) / ROWS), 1))
    shown = map(_cells, rows[(page - 1) * ROWS :][:ROWS])
    headings = [_heading(name, asked) for name in _ORDERS]
    return join(
        headline("All streams", health.headline(statuses), _tally(statuses)),
        section(
            "Streams",
            _filter(asked),
            table(headings, shown, 3, list(_ORDERS)) if rows else note("No stream matches."),
            _pager(asked._replace(page=page), len(rows)) if len(rows) > ROWS else None,
            note(
                "The figures are the winner's, or else those of the strategy with most skill: the "
                "log loss that it saves on each bar against a coin. The pace is the best memory. "
                "Returns are after costs, over all bars and since going live, and may be luck."
            ),
        ),
    )


def stream_link(stream: Stream) -> Html:
    return tag("a", str(stream), href=f"?{urlencode(stream._asdict())}")


def _winner(status: Status) -> str | None:
    return None if status.answer is Answer.SUSPECT else status.winner


def _tally(statuses: Sequence[Status]) -> str:
    if not (scored := sum(status.scored > 0 for status in statuses)):
        return "Nothing is scored yet."
    if not (won := sum(bool(_winner(status)) for status in statuses)):
        return f"Nothing is shown to beat a coin on the {counted(scored, 'stream')} scored."
    chance = " Even on noise, up to one stream in 20 would show that." if scored > 1 else ""
    return f"Something beats a coin on {won:,} of {counted(scored, 'stream')} scored.{chance}"


def _figures(status: Status) -> _Figures:
    if not (name := leader(status)) or not (skill := status.strategies[name].vs_coin):
        return _Figures()
    live = status.live[name].net_log_return if name in status.live else None
    net = status.strategies[name].net_log_return
    return _Figures(name, skill.advantage, skill.high - skill.advantage, net, live)


def _cells(status: Status) -> list[str]:
    own, winner, memory = _figures(status), _winner(status), best_memory(status)
    finding = tag("b", winner) if winner else tag("span", _answer(status), class_="plain")
    return [
        stream_link(status.stream),
        with_aside(badge(*health.LABELS[status.condition]), health.explanation(status)),
        join(finding, *(join(" ", badge(STREAM_FLAGS[flag], "warn")) for flag in status.flags)),
        with_aside(number(own.skill, "+.4f"), own.strategy and f"±{own.margin:.4f}"),
        with_aside(span_of(memory, status.period), f"{memory:,} bars") if memory else UNKNOWN,
        with_aside(percent(own.net), own.strategy),
        percent(own.live),
        with_aside(f"{status.scored:,}", f"{status.gaps:,} missing" * bool(status.gaps)),
    ]


def _answer(status: Status) -> str:
    return HEADLINES[status.answer] if status.scored else UNKNOWN


def _matches(status: Status, words: Sequence[str]) -> bool:
    errors = [
        f"error {e}" for e in (status.error, *(s.error for s in status.strategies.values())) if e
    ]
    flags = [f"{flag} {STREAM_FLAGS[flag]}" for flag in status.flags]
    flags += [flag for strategy in status.asked.values() for flag in strategy.flags]
    state = (health.LABELS[status.condition].text, health.explanation(status) or "")
    found = [str(status.stream), *state, _winner(status) or _answer(status), *errors, *flags]
    text = " ".join([*found, "missing" * bool(status.gaps)]).casefold()
    return all(word in text for word in words)


def _link(text: str, asked: OverviewQuery) -> Html:
    given = {key: value for key, value in asked._asdict().items() if value}
    return tag("a", text, href=f"?{urlencode(given)}")


def _heading(name: str, asked: OverviewQuery) -> Html:
    key = name.lower()
    arrow = {key: " ▾", f"-{key}": " ▴"}.get(asked.sort, "")
    return _link(name + arrow, OverviewQuery(asked.q, f"-{key}" if asked.sort == key else key))


def _filter(asked: OverviewQuery) -> Html:
    hint = "Name, winner, error or flag"
    return tag(
        "form",
        tag("input", type="search", name="q", value=asked.q, aria_label=hint, placeholder=hint),
        tag("input", type="hidden", name="sort", value=asked.sort) if asked.sort else None,
        tag("button", "Filter"),
        autocomplete="off",
    )


def _pager(asked: OverviewQuery, found: int) -> Html:
    page, last = asked.page, min(asked.page * ROWS, found)
    return tag(
        "p",
        _link("Previous", asked._replace(page=page - 1)) if page > 1 else None,
        tag("span", f"{(page - 1) * ROWS + 1:,} to {last:,} of {found:,}"),
        _link("Next", asked._replace(page=page + 1)) if last < found else None,
        class_="pager",
    )
