"""What the page shows straight from the board: one stream, or an overview of all."""

from collections import Counter
from collections.abc import Sequence
from urllib.parse import urlencode

from paperpace.status import State, Status
from paperpace.views.html.blocks import (
    Tone,
    badge,
    format_minute,
    headline,
    listed,
    note,
    notice,
    section,
    table,
)
from paperpace.views.html.conclusion import conclusion
from paperpace.views.html.markup import Html, join, tag
from paperpace.views.html.scoreboard import scoreboard
from paperpace_strategies.evaluation.summary import Answer
from paperpace_strategies.evaluation.verdict import HEADLINES, better

ROWS = 100
_STATES: dict[State, Tone] = {  # The worst first.
    State.FAILED: "bad",
    State.STALLED: "bad",
    State.CATCHING_UP: "warn",
    State.WARMING_UP: "info",
    State.LIVE: "good",
}
_RANKS = {state: rank for rank, state in enumerate(_STATES)}
_HEADINGS = ("Stream", "State", "Answer", "Beats the coin", "Scored", "Missing", "Last bar, UTC")


def one_stream(status: Status) -> Html:
    subject = [tag("b", str(status.stream)), " ", _state(status.state)]
    if status.last_bar is not None:
        subject.append(f" {status.scored:,} bars scored, to {format_minute(status.last_bar)} UTC")
    return join(
        notice(status.error, "bad") if status.error else None,
        conclusion(join(*subject), status),
        scoreboard(status),
    )


def overview(statuses: Sequence[Status], words: str, page: int) -> Html:
    """The streams that match all the words, those in trouble first, `ROWS` to a page."""
    states = Counter(status.state for status in statuses)
    answers = Counter(status.answer for status in statuses if status.scored)
    tally = "; ".join(f"“{HEADLINES[answer]}” on {n:,}" for answer, n in answers.most_common())
    wanted = words.casefold().split()
    found = [s for s in statuses if all(word in _searched(s) for word in wanted)]
    found.sort(key=lambda status: (_RANKS[status.state], not _errors(status)))
    pages = max(-(-len(found) // ROWS), 1)
    page = min(max(page, 1), pages)
    return join(
        headline(
            "All streams",
            f"{states[State.LIVE]:,} of {len(statuses):,} streams are live",
            join(*(_state(state, states[state]) for state in _STATES if states[state])),
            f"{tally}. Each answer rests on one frozen fit, which is a matter of luck, and among "
            "many streams a few verdicts will be false alarms."
            if answers
            else "Nothing is scored yet.",
        ),
        section(
            "Streams",
            tag(
                "form",
                tag(
                    "input",
                    type="search",
                    name="q",
                    value=words,
                    aria_label="Filter",
                    placeholder="Filter by name, state or answer",
                ),
                tag("button", "Filter"),
            ),
            table(_HEADINGS, map(_row, found[(page - 1) * ROWS :][:ROWS]), text_columns=4)
            if found
            else note("No stream matches."),
            _pager(words, page, pages, len(found)) if pages > 1 else None,
        ),
    )


def _row(status: Status) -> list[str]:
    winners = [name for name, strategy in status.strategies.items() if better(strategy.vs_coin)]
    answer = HEADLINES[status.answer] if status.scored else ""
    return [
        tag("a", str(status.stream), href=f"?{urlencode(status.stream._asdict())}"),
        join(_state(status.state), *(tag("p", e, class_="error") for e in _errors(status))),
        join(
            tag("span", answer, class_="plain" if status.answer is Answer.UNCLEAR else None),
            *(join(" ", badge(flag.replace("_", " "), "warn")) for flag in status.flags),
        ),
        listed(winners) if winners else tag("span", "none shown" * bool(answer), class_="plain"),
        f"{status.scored:,}",
        f"{status.gaps:,}",
        "" if status.last_bar is None else format_minute(status.last_bar),
    ]


def _errors(status: Status) -> list[str]:
    failed = [f"{name} failed" for name, strategy in status.strategies.items() if strategy.error]
    return [status.error, *failed] if status.error else failed


def _searched(status: Status) -> str:
    answer = HEADLINES[status.answer] if status.scored else ""
    return f"{status.stream} {status.state.replace('_', ' ')} {answer}".casefold()


def _state(state: State, count: int | None = None) -> Html:
    words = state.replace("_", " ")
    return badge(words if count is None else f"{count:,} {words}", _STATES[state])


def _pager(words: str, page: int, pages: int, found: int) -> Html:
    def link(text: str, number: int) -> Html | None:
        href = f"?{urlencode({'q': words, 'page': number})}"
        return tag("a", text, href=href) if 1 <= number <= pages else None

    place = tag("span", f"{(page - 1) * ROWS + 1:,} to {min(page * ROWS, found):,} of {found:,}")
    return tag("p", link("Previous", page - 1), place, link("Next", page + 1), class_="pager")
