"""The words of each notification. Each fits a phone's screen, however many streams it concerns."""

from collections import defaultdict
from collections.abc import Sequence

from paperpace.outputs.notify.services import Message
from paperpace.status import Condition, Status
from paperpace.views import health
from paperpace.views.strategies import best_memory, leader
from paperpace.views.wording import POSITIONS, percent
from paperpace_strategies.evaluation.conclusion import span_of
from paperpace_strategies.evaluation.verdict import HEADLINES

_MOST_IN_FULL = 2
_LONGEST_LINE = 700
_LONGEST_BODY = 1000  # Apprise gives Pushover's limit as 1,024 characters.


def stalled(streams: Sequence[Status], on_exchange: Sequence[Status]) -> Message:
    requests_fail = any(status.error_kind for status in streams)
    outage = health.outages(on_exchange).values() if requests_fail else ()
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
    """One line for each strategy and reason, on however many streams it failed."""
    alike = defaultdict(list)
    for status, name in strategies:
        alike[name, status.strategies[name].error].append(status)
    lines = [f"{name} failed on {_subject(on)}: {error}" for (name, error), on in alike.items()]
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
    for status in ranked:
        label = health.LABELS[status.condition].text
        lines.append(f"{status.stream} ({label}): {_conclusion(status, ranked)}{_forward(status)}")
    return _message("digest", lines)


def _conclusions(streams: Sequence[Status]) -> list[str]:
    return [f"{status.stream}: {_conclusion(status, streams)}" for status in streams]


def _conclusion(status: Status, among: Sequence[Status]) -> str:
    if len(among) <= _MOST_IN_FULL:
        return status.conclusion
    bars = best_memory(status)
    pace = f"; the best memory is {span_of(bars, status.period)}" if bars else ""
    return f"{HEADLINES[status.answer]}{pace}."


def _forward(status: Status) -> str:
    name = leader(status)
    if not name or not (live := status.live.get(name)):
        return ""
    gain = percent(live.net_log_return)
    return f" The forward account of {name} is {POSITIONS[live.position]}, at {gain}."


def _subject(streams: Sequence[Status]) -> str:
    if len(streams) == 1:
        return str(streams[0].stream)
    exchanges = sorted({status.exchange for status in streams})
    return f"{len(streams):,} streams on {', '.join(exchanges)}"


def _message(title: str, lines: Sequence[str], level: str = "info") -> Message:
    shown: list[str] = []
    for line in lines:
        shown.append(line if len(line) <= _LONGEST_LINE else f"{line[: _LONGEST_LINE - 1]}…")
        if len("\n".join(shown)) > _LONGEST_BODY:
            shown[-1] = f"And {len(lines) - len(shown) + 1:,} more."
            break
    return Message(f"paperpace: {title}", "\n".join(shown), level)
