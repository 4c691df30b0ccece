"""The words of each notification. Each fits a phone's screen, however many streams it concerns."""

from collections.abc import Iterable, Sequence

from paperpace.outputs.notify.services import Message
from paperpace.status import Condition, Status
from paperpace.views import health
from paperpace.views.wording import POSITIONS, failure, percent

_MOST_LINES = 8
_LONGEST_LINE = 500
_LONGEST_BODY = 1000  # Pushover takes 1,024 characters, and Discord 2,000.


def stalled(streams: Sequence[Status], on_exchange: Sequence[Status]) -> Message:
    outage = health.outages(on_exchange).values() if streams[0].error_kind else ()
    lines = [f"{s.stream}: {health.explanation(s)}" for s in streams if not s.error_kind]
    return _message(f"{_subject(streams)} stalled", [*outage, *lines], "warning")


def recovered(streams: Sequence[Status], behind: int) -> Message:
    lines = ["Bars are coming again, and those that were missed have been fetched."]
    if behind:
        lines.append(f"Streams that have not recovered: {behind:,}.")
    return _message(f"{_subject(streams)} recovered", lines, "success")


def journal(error: str | None) -> Message:
    if error:
        lines = [f"{error}.", "Streams wait until it can be, and then catch up."]
        return _message("the journal cannot be written", lines, "failure")
    return _message("the journal can be written again", ["Streams go on."], "success")


def streams_failed(streams: Sequence[Status]) -> Message:
    lines = [f"{status.stream}: {health.explanation(status)}" for status in streams]
    return _message(f"{_subject(streams)} failed", lines, "failure")


def strategies_failed(strategies: Sequence[tuple[Status, str]]) -> Message:
    lines = [f"{s.stream}: {failure(name, s.strategies[name])}" for s, name in strategies]
    names = {name for _, name in strategies}
    subject = f"the strategy {names.pop()}" if len(names) == 1 else f"{len(names)} strategies"
    return _message(f"{subject} failed", lines, "failure")


def too_good(streams: Sequence[Status]) -> Message:
    return _message(f"{_subject(streams)}: too good to be true", _conclusions(streams), "warning")


def new_conclusions(streams: Sequence[Status]) -> Message:
    return _message(f"a new conclusion for {_subject(streams)}", _conclusions(streams))


def digest(statuses: Sequence[Status]) -> Message:
    """Streams in trouble come first."""
    ranked = sorted(statuses, key=lambda status: list(Condition).index(status.condition))
    lines = [f"{health.headline(statuses)}.", *health.outages(statuses).values()]
    return _message("digest", [*lines, *map(_standing, ranked)])


def _standing(status: Status) -> str:
    text = f"{status.stream} ({health.LABELS[status.condition].text}): {status.conclusion}"
    name = status.winner or list(status.asked)[-1]
    if live := status.live.get(name):
        gain = percent(live.net_log_return)
        text += f" The forward account of {name} is {POSITIONS[live.position]}, at {gain}."
    return text


def _conclusions(streams: Iterable[Status]) -> list[str]:
    return [f"{status.stream}: {status.conclusion}" for status in streams]


def _subject(streams: Sequence[Status]) -> str:
    if len(streams) == 1:
        return str(streams[0].stream)
    exchanges = sorted({status.exchange for status in streams})
    return f"{len(streams):,} streams on {', '.join(exchanges)}"


def _message(title: str, lines: Sequence[str], level: str = "info") -> Message:
    shown: list[str] = []
    for line in lines[:_MOST_LINES]:
        shown.append(line if len(line) <= _LONGEST_LINE else f"{line[: _LONGEST_LINE - 1]}…")
    while len("\n".join(shown)) > _LONGEST_BODY:
        shown.pop()
    if rest := len(lines) - len(shown):
        shown.append(f"And {rest:,} more.")
    return Message(f"paperpace: {title}", "\n".join(shown), level)
