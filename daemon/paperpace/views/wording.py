"""Words for a summary's values, the same on a page, in a terminal and in a message."""

import math
from collections.abc import Sequence
from typing import Literal, NamedTuple

from paperpace.times import format_time
from paperpace_strategies.evaluation.summary import (
    Flag,
    Interval,
    StrategySummary,
    Summary,
    Verdict,
)

Tone = Literal["good", "bad", "warn", "info", "plain"]


class Judgement(NamedTuple):
    text: str
    tone: Tone


UNKNOWN = "-"
POSITIONS = {1: "long", 0: "out", -1: "short"}
VERDICTS = {
    Verdict.BASELINE: Judgement("never updates", "plain"),
    Verdict.ADAPTING: Judgement("updating helps, and beats a coin", "good"),
    Verdict.BETTER_THAN_FIXED: Judgement("updating helps", "info"),
    Verdict.CHASING_NOISE: Judgement("updating hurts", "bad"),
    Verdict.UNDECIDED: Judgement("no clear effect", "plain"),
}
FLAGS = {
    Flag.OVERCONFIDENT: "is right more often than its frozen twin, yet has a worse log loss",
    Flag.GROSS_ONLY: "is ahead of its frozen twin before costs, and behind after them",
    Flag.CHURNING: "trades over a quarter more than its frozen twin",
}
_LOG_RANGE_OF_PERCENT = 9


def against(rival: str, interval: Interval | None) -> Judgement:
    """Such as "worse than a coin". Only an interval that clears zero decides."""
    if interval and interval.low > 0:
        return Judgement(f"better than {rival}", "good")
    if interval and interval.high < 0:
        return Judgement(f"worse than {rival}", "bad")
    return Judgement("cannot tell", "plain")


def percent(log_return: float | None) -> str:
    """A return as people say it. Near -100% it keeps enough digits to tell two apart.

    >>> [percent(x) for x in (0, 0.0012, -1.845, -8, 3, -30)]
    ['0%', '+0.12%', '-84.2%', '-99.966%', '+1,909%', 'x9.4e-14']
    """
    if not log_return:
        return UNKNOWN if log_return is None else "0%"
    if abs(log_return) > _LOG_RANGE_OF_PERCENT:
        power, fraction = divmod(log_return / math.log(10), 1)
        return f"x{10**fraction:.1f}e{power:.0f}"
    change = math.expm1(log_return)
    if change < -0.99:
        return f"{change:.{int(-log_return / math.log(10))}%}"
    return f"{change:+,.{2 if abs(change) < 0.1 else 1 if change < 10 else 0}%}"


def number(value: float | None, spec: str) -> str:
    return UNKNOWN if value is None else format(value, spec)


def counted(count: int, noun: str) -> str:
    """
    >>> counted(1, "bar"), counted(1200, "bar")
    ('1 bar', '1,200 bars')
    """
    return f"{count:,} {noun}{'s' * (count != 1)}"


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


def printable(text: str) -> str:
    r"""Stored text, with nothing in it that a terminal would obey.

    >>> print(printable("\x1b[2Jé"))
    \x1b[2Jé
    """
    return "".join(c if c.isprintable() else ascii(c)[1:-1] for c in text)


def failure(name: str, strategy: StrategySummary) -> str:
    return f"{name} failed after {strategy.scored:,} bars: {strategy.error}"


def thin_market(summary: Summary) -> str:
    return (
        f"This is a thin market: {summary.flat / summary.scored:.0%} of its bars closed where "
        "they opened, and count as not having risen. Learning only that lowers the log loss, "
        "and shorts mean little. The comparison with the coin leaves those bars out."
    )
