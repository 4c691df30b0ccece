"""Health in words, the same on the page, in `paperpace status`, in Grafana and in a message."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterable
from typing import NamedTuple

from paperpace.health import ErrorKind
from paperpace.status import Condition, Status
from paperpace.views.strategies import failed
from paperpace.views.wording import Tone, format_minute
from paperpace_strategies.evaluation.conclusion import listed, span_of

_MINUTE = 60_000


class Label(NamedTuple):
    text: str
    tone: Tone


LABELS = {
    Condition.FAILED: Label("failed", "bad"),
    Condition.STALLED: Label("stalled", "bad"),
    Condition.RETRYING: Label("retrying", "warn"),
    Condition.LATE: Label("late", "warn"),
    Condition.STRATEGY_FAILED: Label("strategy failed", "warn"),
    Condition.CATCHING_UP: Label("catching up", "info"),
    Condition.WARMING_UP: Label("warming up", "info"),
    Condition.LIVE: Label("live", "good"),
}
"""The worst comes first."""

_AFTER_A_COUNT = {condition: label.text for condition, label in LABELS.items()} | {
    Condition.STRATEGY_FAILED: "with a failed strategy"
}

_FAULTS = {
    ErrorKind.UNREACHABLE: "has been unreachable",
    ErrorKind.TIMEOUT: "has not answered in time",
    ErrorKind.RATE_LIMITED: "has been asking for fewer requests",
    ErrorKind.BLOCKED: "has been refusing this machine's address",
}
_IF_BLOCKED = " It may not serve this country; use another exchange, or a proxy."


def explanation(status: Status) -> str | None:
    """Whole sentences on why a stream is not simply live, or None if it is."""
    if status.error_kind:
        return _outage([status])
    if status.error:
        retried = "" if status.condition is Condition.FAILED else " It is being retried."
        return f"{status.error.removesuffix('.')}.{retried}"
    match status.condition:
        case Condition.STALLED | Condition.LATE:
            due = _minute((status.last_bar or 0) + 2 * status.stream.period)
            return f"The bar that closed at {due} has not come, and is still being asked for."
        case Condition.STRATEGY_FAILED:
            (name, first), *rest = failed(status).items()
            others = f" {listed([name for name, _ in rest])} failed too." if rest else ""
            why = f"{name} failed: {first.error}".removesuffix(".")
            return f"Bars are coming, but {why}.{others} Mend that, and restart the daemon."
        case Condition.CATCHING_UP:
            return f"It has the bars up to {_minute(status.last_bar or 0)}, and is taking the rest."
        case Condition.WARMING_UP if not status.bars:
            return f"It is fetching the {status.warmup_bars:,} bars of the warm-up."
        case Condition.WARMING_UP:
            left = span_of(status.warmup_bars - status.bars, status.stream.period)
            return (
                f"It has {status.bars:,} of the warm-up's {status.warmup_bars:,} bars, "
                f"so forecasts start in about {left}."
            )
    return None


def headline(statuses: Collection[Status]) -> str:
    """Such as "3 of 126 streams are live (121 retrying, 2 failed)"."""
    counts = Counter(status.condition for status in statuses)
    live, total = counts.pop(Condition.LIVE, 0), len(statuses)
    if not counts:
        return "The stream is live" if total == 1 else f"All {total:,} streams are live"
    if total == 1:
        return f"The stream is not live ({LABELS[next(iter(counts))].text})"
    rest = ", ".join(f"{counts[c]:,} {_AFTER_A_COUNT[c]}" for c in LABELS if c in counts)
    return f"{live:,} of {total:,} streams {'is' if live == 1 else 'are'} live ({rest})"


def outages(statuses: Iterable[Status]) -> dict[str, str]:
    """By exchange, whole sentences on each one whose requests are failing."""
    affected = defaultdict(list)
    for status in statuses:
        if status.error_kind:
            affected[status.exchange].append(status)
    return {exchange: _outage(streams) for exchange, streams in affected.items()}


def _outage(statuses: list[Status]) -> str:
    """Describe the error that began first, of streams on one exchange."""
    first = min(statuses, key=lambda status: status.error_since or 0)
    assert first.error_kind
    since = f" since {_minute(first.error_since)}" if first.error_since else ""
    count = f", for {len(statuses):,} streams" if len(statuses) > 1 else ""
    advice = _IF_BLOCKED if first.error_kind is ErrorKind.BLOCKED else ""
    return (
        f"{first.exchange} {_FAULTS[first.error_kind]}{since}. It is being retried{count}.{advice}"
    )


def _minute(time: int) -> str:
    return f"{format_minute(time - time % _MINUTE)} UTC"
