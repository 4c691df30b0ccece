"""What the intervals and scores allow one to say."""

import math
from collections.abc import Mapping
from typing import TypeAlias

from paperpace_strategies.evaluation.summary import (
    Answer,
    Flag,
    Interval,
    Performance,
    Profit,
    Progress,
    StrategySummary,
    StreamFlag,
    Verdict,
)

Strategies: TypeAlias = Mapping[str, StrategySummary]

_CHURN = 1.25
_LEAST_TRADING = 0.01
_FLAT_SHARE = 0.05
_BELIEVABLE_ACCURACY = 0.6
_USEFUL_ADVANTAGE = 0.001
HEADLINES = {
    Answer.SUSPECT: "Too good to be true",
    Answer.PER_BAR: "Learning from every bar beats a coin",
    Answer.MIDDLE: "Learning now and then beats a coin",
    Answer.FROZEN: "A model that never learns beats a coin",
    Answer.NO_SKILL: "Nothing beats a coin",
    Answer.UNCLEAR: "No clear answer",
}


def better(interval: Interval | Profit | None) -> bool:
    """Whether all of it is above zero."""
    return interval is not None and interval.low > 0


def worse(interval: Interval | Profit | None) -> bool:
    return interval is not None and interval.high < 0


def verdict(own: Performance, *, updates: bool) -> Verdict:
    if not updates:
        return Verdict.BASELINE
    if better(own.vs_fixed):
        return Verdict.ADAPTING if better(own.vs_coin) else Verdict.BETTER_THAN_FIXED
    return Verdict.CHASING_NOISE if worse(own.vs_fixed) else Verdict.UNDECIDED


def flags(own: Performance, twin: Performance) -> tuple[Flag, ...]:
    """Descriptions, with no test behind them. The twin must have traded, and on the same bars."""
    if own.scored != twin.scored or twin.turnover - twin.flips < _LEAST_TRADING * twin.scored:
        return ()
    holds = {
        Flag.OVERCONFIDENT: _below(twin.accuracy, own.accuracy)
        and _below(twin.log_loss, own.log_loss),
        Flag.GROSS_ONLY: own.gross_log_return > twin.gross_log_return
        and own.net_log_return < twin.net_log_return,
        Flag.CHURNING: own.turnover > _CHURN * twin.turnover,
    }
    return tuple(flag for flag, found in holds.items() if found)


def is_too_good(own: Performance) -> bool:
    """No liquid market allows it, so it means a leak or smoothed bars."""
    correct = round((own.accuracy_on_moved or 0) * own.moved)
    return correct > _BELIEVABLE_ACCURACY * own.moved + 2 * math.sqrt(own.moved)


def stream_flags(progress: Progress, strategies: Strategies) -> tuple[StreamFlag, ...]:
    holds = {
        StreamFlag.FLAT_MARKET: progress.flat > _FLAT_SHARE * progress.scored,
        StreamFlag.TOO_GOOD: any(map(is_too_good, strategies.values())),
    }
    return tuple(flag for flag, found in holds.items() if found)


def winner(strategies: Strategies) -> str | None:
    """Of those that were asked for and are shown to beat the coin, the one that leads by most."""
    leads = {
        name: own.vs_coin.advantage
        for name, own in strategies.items()
        if own.asked and own.vs_coin and better(own.vs_coin)
    }
    return max(leads, key=leads.__getitem__, default=None)


def answer(strategies: Strategies, per_bar: Mapping[str, bool]) -> Answer:
    """The coin comes first, for beating a bad frozen fit proves nothing."""
    if any(map(is_too_good, strategies.values())):
        return Answer.SUSPECT
    if not (best := winner(strategies)):
        intervals = (own.vs_coin for own in strategies.values())
        useless = all(each and each.high < _USEFUL_ADVANTAGE for each in intervals)
        return Answer.NO_SKILL if useless else Answer.UNCLEAR
    if strategies[best].verdict is Verdict.ADAPTING:
        return Answer.PER_BAR if per_bar[best] else Answer.MIDDLE
    return Answer.FROZEN if strategies[best].verdict is Verdict.BASELINE else Answer.UNCLEAR


def _below(one: float | None, other: float | None) -> bool:
    return one is not None and other is not None and one < other
