"""Words for a summary's values, the same on a page, in a terminal and in a message."""

import math
from decimal import MAX_EMAX, MIN_EMIN, Context, Decimal
from itertools import starmap
from typing import Literal, NamedTuple

from paperpace.times import format_time
from paperpace_strategies.evaluation.conclusion import rival_sentence
from paperpace_strategies.evaluation.summary import (
    Flag,
    Interval,
    StrategySummary,
    StreamFlag,
    Summary,
    Verdict,
)
from paperpace_strategies.evaluation.verdict import better, worse

Tone = Literal["good", "bad", "warn", "info", "plain"]


class Judgement(NamedTuple):
    text: str
    tone: Tone


UNKNOWN = "-"
BUY_AND_HOLD = "buy and hold"
FAILED = Judgement("failed", "bad")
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
    Flag.RUINED: "lost its whole account, and trades no more",
}
STREAM_FLAGS = {StreamFlag.FLAT_MARKET: "thin market", StreamFlag.TOO_GOOD: "too good"}
_LOG_RANGE_OF_PERCENT = (-16, 9)
_ANY_SIZE = Context(Emin=MIN_EMIN, Emax=MAX_EMAX)


def against(rival: str, interval: Interval | None) -> Judgement:
    """Such as "worse than a coin". Only an interval that clears zero decides."""
    if better(interval):
        return Judgement(f"better than {rival}", "good")
    if worse(interval):
        return Judgement(f"worse than {rival}", "bad")
    return Judgement("cannot tell", "plain")


def percent(log_return: float | None) -> str:
    """A return as people say it. Near -100% it keeps enough digits to tell two apart.

    >>> [percent(x) for x in (0, 0.0012, -1.845, -8, 3, 9.21, -30)]
    ['0%', '+0.12%', '-84.2%', '-99.966%', '+1,909%', 'x1.0e4', 'x9.4e-14']
    """
    if not log_return:
        return UNKNOWN if log_return is None else "0%"
    least, most = _LOG_RANGE_OF_PERCENT
    if not least < log_return < most:
        return f"x{Decimal(log_return).exp(_ANY_SIZE):.1e}".replace("+", "")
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


def price(value: float) -> str:
    """
    >>> price(3012.5), price(0.0000123)
    ('3,012.5', '1.23e-05')
    """
    return f"{value:,.8g}"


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


def waiting(summary: Summary) -> tuple[str, str]:
    """A headline and a sentence, for before the first bar is scored."""
    if summary.bars < summary.warmup_bars:
        have = f"{summary.bars:,} of the {summary.warmup_bars:,} bars that the warm-up needs"
        return "Waiting for bars", f"There are {have}."
    return "Nothing is scored yet", "The first forecasts stand, and the next bar will score them."


def coverage(summary: Summary) -> str:
    first, last = (format_minute(time or 0) for time in (summary.first_bar, summary.last_bar))
    missing = f", {summary.gaps:,} missing" * bool(summary.gaps)
    bars = counted(summary.scored, "bar")
    return f"{bars} scored{missing}; the data run from {first} to {last} UTC."


def rivalries(summary: Summary) -> str:
    """Whether each idea helped. A result that is too good to be true says nothing of that."""
    if StreamFlag.TOO_GOOD in summary.flags:
        return ""
    return " ".join(filter(None, starmap(rival_sentence, summary.asked.items())))


def pace_key(summary: Summary, name: str) -> str:
    key = f"{name} runs the same model with several memories, each forgetting older bars."
    if not better(summary.strategies[name].vs_coin):
        return f"{key} It is not shown to beat a coin, so the best of them may be luck."
    return f"{key} One that is too short chases noise, and one that is too long goes stale."
