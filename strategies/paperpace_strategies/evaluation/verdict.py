"""What the intervals and scores allow one to say."""

from collections.abc import Mapping
from typing import TypeAlias

from paperpace_strategies.evaluation.summary import (
    Answer,
    Flag,
    Interval,
    Performance,
    Progress,
    StrategySummary,
    StreamFlag,
    Verdict,
)

Strategies: TypeAlias = Mapping[str, StrategySummary]

_CHURN = 1.25
_FLAT_SHARE = 0.05
HEADLINES = {
    Answer.PER_BAR: "Per-bar learning adapts",
    Answer.MIDDLE: "A middle speed is steadiest",
    Answer.FROZEN: "Frozen is best",
    Answer.UNCLEAR: "No clear answer",
}
_CAVEAT = "the frozen fit is a matter of luck, so another start may answer differently"


def better(interval: Interval | None) -> bool:
    return interval is not None and interval.low > 0


def verdict(own: Performance, *, updates: bool) -> Verdict:
    if not updates:
        return Verdict.BASELINE
    if better(own.vs_fixed):
        return Verdict.ADAPTING if better(own.vs_coin) else Verdict.BETTER_THAN_FIXED
    if own.vs_fixed and own.vs_fixed.high < 0:
        return Verdict.CHASING_NOISE
    return Verdict.UNDECIDED


def flags(own: Performance, twin: Performance) -> tuple[Flag, ...]:
    """Descriptions, with no test behind them. They need both to have scored the same bars."""
    if own.scored != twin.scored:
        return ()
    holds = {
        Flag.OVERCONFIDENT: _below(twin.accuracy, own.accuracy)
        and _below(twin.log_loss, own.log_loss),
        Flag.GROSS_ONLY: own.gross_log_return > twin.gross_log_return
        and own.net_log_return < twin.net_log_return,
        Flag.CHURNING: own.turnover > _CHURN * twin.turnover,
    }
    return tuple(flag for flag in Flag if holds[flag])


def stream_flags(progress: Progress) -> tuple[StreamFlag, ...]:
    return (StreamFlag.FLAT_MARKET,) if progress.flat > _FLAT_SHARE * progress.scored else ()


def answer(strategies: Strategies) -> Answer:
    """The first that holds."""
    if online := strategies.get("online"):
        costly = {Flag.CHURNING, Flag.GROSS_ONLY} & {*online.flags}
        if online.verdict is Verdict.ADAPTING and not costly:
            return Answer.PER_BAR
        if any(_steadier(strategies.get(name), online) for name in ("rolling", "gated")):
            return Answer.MIDDLE
    verdicts = {strategy.verdict for strategy in strategies.values()} - {Verdict.BASELINE}
    return Answer.FROZEN if verdicts == {Verdict.CHASING_NOISE} else Answer.UNCLEAR


def conclusion(answer: Answer, strategies: Strategies) -> str:
    winners = [name for name, strategy in strategies.items() if better(strategy.vs_coin)]
    match winners:
        case []:
            coin = "nothing is shown to beat the coin"
        case [only]:
            coin = f"{only} beats the coin"
        case _:
            coin = f"{', '.join(winners[:-1])} and {winners[-1]} beat the coin"
    return f"{HEADLINES[answer]}, and {coin}; {_CAVEAT}."


def _steadier(middle: StrategySummary | None, online: StrategySummary) -> bool:
    return (
        middle is not None
        and better(middle.vs_fixed)
        and _below(middle.log_loss, online.log_loss)
        and middle.turnover < online.turnover
    )


def _below(one: float | None, other: float | None) -> bool:
    return one is not None and other is not None and one < other
