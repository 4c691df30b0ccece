"""The conclusion in plain sentences: does anything beat a coin, at what pace, and does it pay?"""

from collections.abc import Sequence
from itertools import takewhile
from typing import NamedTuple

from paperpace_strategies.evaluation.summary import (
    Answer,
    Pace,
    StrategySummary,
    StreamFlag,
    Summary,
)
from paperpace_strategies.evaluation.verdict import better, is_too_good, worse

_DAY = 86_400_000
_UNITS = {"year": 365 * _DAY, "week": 7 * _DAY, "day": _DAY, "hour": _DAY // 24, "minute": 60_000}


class Sentences(NamedTuple):
    skill: str
    pace: str | None = None
    money: str | None = None

    def __str__(self) -> str:
        return " ".join(filter(None, self))


def sentences(summary: Summary) -> Sentences:
    """A result that is too good to be true gets only what to suspect."""
    if not summary.scored:
        return Sentences("No bar has been scored yet.")
    if summary.answer is Answer.SUSPECT:
        return Sentences(_suspicion(summary))
    return Sentences(_skill(summary), _pace(summary), _money(summary))


def rival_sentence(name: str, own: StrategySummary) -> str | None:
    """Whether a strategy's idea helped, if it has a rival."""
    if not own.against:
        return None
    if not own.vs_rival:
        return f"{name} has not been compared with {own.against} on any bar."
    if better(own.vs_rival) or worse(own.vs_rival):
        how = "better" if better(own.vs_rival) else "worse"
        return f"{name} forecasts {how} than {own.against}."
    return f"{name} is not shown to forecast better or worse than {own.against}."


def span_of(bars: int, period: int) -> str:
    """How long so many bars last, in the largest unit that it takes two of.

    >>> span_of(8192, 900_000), span_of(128, 900_000), span_of(32, 1000)
    ('12 weeks', '32 hours', '32 seconds')
    """
    length = bars * period
    unit, size = next(((u, s) for u, s in _UNITS.items() if length >= 2 * s), ("second", 1000))
    return _counted(round(length / size), unit)


def listed(names: Sequence[str]) -> str:
    """
    >>> listed(["a"]), listed(["a", "b", "c"])
    ('a', 'a, b and c')
    """
    return " and ".join(filter(None, [", ".join(names[:-1]), names[-1]]))


def _suspicion(summary: Summary) -> str:
    suspects = {name: s for name, s in summary.strategies.items() if is_too_good(s)}
    name = max(suspects, key=lambda n: (suspects[n].asked, suspects[n].accuracy_on_moved))
    found = (
        f"This is too good to be true: {name} calls {suspects[name].accuracy_on_moved:.0%} of the "
        "bars that moved, which no liquid market allows."
    )
    if summary.heikin_ashi:
        return (
            f"{found} The opens show that these are Heikin-Ashi bars, whose prices are averages "
            "that nobody could trade at; use the market's own bars."
        )
    return f"{found} Suspect a feature that looks ahead, smoothed bars, or stale or made-up prices."


def _skill(summary: Summary) -> str:
    asked = summary.asked
    if summary.winner:
        others = [n for n, s in asked.items() if better(s.vs_coin) and n != summary.winner]
        also = f", and so {_verb(others, 'does', 'do')} {listed(others)}" if others else ""
        return f"{summary.winner} forecasts better than a coin{also}."
    losers = [name for name, own in asked.items() if worse(own.vs_coin)]
    if len(losers) == len(asked):
        return f"{losers[0] if len(losers) == 1 else 'Every strategy'} forecasts worse than a coin."
    start = f"After {_counted(summary.scored, 'bar')}, nothing is shown to forecast better"
    if summary.answer is Answer.NO_SKILL:
        start = "Nothing forecasts usefully better"
    end = f"; {listed(losers)} {_verb(losers, 'is', 'are')} worse than one" if losers else ""
    return f"{start} than a coin{end}."


def _pace(summary: Summary) -> str | None:
    """Said only of a strategy that beats the coin, for noise has a best memory too."""
    paces = {name: s.pace for name, s in summary.asked.items() if s.pace and better(s.vs_coin)}
    if not paces:
        return None
    name = summary.winner if summary.winner in paces else next(iter(paces))
    pace, is_the_only = (
        paces[name],
        [name] == [n for n, s in summary.asked.items() if better(s.vs_coin)],
    )
    subject = "It" if is_the_only else name
    if pace.best_bars >= summary.scored:
        best = f"when it forgets little of the {summary.scored:,} bars so far"
    else:
        rounded = int(float(f"{pace.best_bars:.1g}"))
        more = ", or more" if pace.best_bars == pace.memories[-1].bars else ""
        span = span_of(pace.best_bars, summary.period)
        best = f"with a memory of about {rounded:,} bars ({span}){more}"
    return f"{subject} learns best {best}{_too_short(pace)}."


def _too_short(pace: Pace) -> str:
    losing = list(takewhile(lambda memory: memory.advantage < 0, pace.memories))
    return f"; {losing[-1].bars:,} bars or fewer loses to a coin" if losing else ""


def _money(summary: Summary) -> str:
    cost, asked = f"at {summary.cost_bps:g} bps a side", summary.asked
    if earners := [name for name, own in asked.items() if better(own.profit)]:
        thin = StreamFlag.FLAT_MARKET in summary.flags
        doubt = ", though on so thin a market those prices may not have been on offer" * thin
        return f"{listed(earners)} {_verb(earners, 'makes', 'make')} a profit {cost}{doubt}."
    if ahead := [name for name, own in asked.items() if own.net_log_return > 0]:
        return f"No profit is shown {cost}: the gain of {listed(ahead)} could be luck."
    return f"Nothing makes money {cost}."


def _verb(subjects: Sequence[str], singular: str, plural: str) -> str:
    return singular if len(subjects) == 1 else plural


def _counted(count: int, unit: str) -> str:
    return f"{count:,} {unit}{'s' * (count != 1)}"
