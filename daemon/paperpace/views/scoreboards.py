"""A summary as tables, the same on a page and in a terminal."""

import math
from collections.abc import Callable, Mapping
from typing import NamedTuple, TypeVar

from paperpace.views.strategies import paced
from paperpace.views.wording import (
    FAILED,
    POSITIONS,
    UNKNOWN,
    VERDICTS,
    Judgement,
    Tone,
    against,
    number,
    pace_key,
)
from paperpace_strategies.evaluation.scores import COIN_LOSS
from paperpace_strategies.evaluation.summary import (
    Answer,
    Interval,
    StrategySummary,
    Summary,
)

T = TypeVar("T")


class Cell(NamedTuple):
    text: str
    aside: str = ""
    """A detail, such as a margin."""
    tone: Tone | None = None
    """Set if the cell is a judgement in words. A table's judgements are its first columns."""


class Scoreboard(NamedTuple):
    headings: list[str]
    rows: dict[str, list[Cell]]
    key: str
    """How to read it."""
    corner: str = "Strategy"
    """The heading over the rows' names."""


def skill(summary: Summary) -> Scoreboard:
    """Every column counts the same bars: those that moved."""
    columns: dict[str, Callable[[StrategySummary], Cell]] = {
        "Finding": lambda s: finding(summary, s, against("a coin", s.vs_coin)),
        "Skill": lambda s: with_margin(s.vs_coin),
        "Log loss": lambda s: Cell(number(s.log_loss_on_moved, ".4f")),
        "Called right": lambda s: Cell(number(s.accuracy_on_moved, ".1%")),
    }
    if any(strategy.against for strategy in summary.asked.values()):
        columns["Gain over rival"] = lambda s: with_margin(s.vs_rival)
    key = (
        f"Log loss measures wrong forecasts, and a coin scores {COIN_LOSS:.4f}. Skill is how much "
        "less a strategy scores, and counts once it exceeds its margin. All leave out flat bars."
    )
    return tabulated(summary.asked, columns, key)


def pace(summary: Summary) -> Scoreboard:
    if not (found := paced(summary)):
        return Scoreboard([], {}, "")
    name, memories = found[0], found[1].memories
    rows = {
        "skill": [Cell(f"{memory.advantage:+.4f}") for memory in memories],
        "weight": [Cell(f"{memory.weight:.0%}") for memory in memories],
    }
    return Scoreboard(
        [f"{m.bars:,}" for m in memories], rows, pace_key(summary, name), "Memory, bars"
    )


def updating(summary: Summary) -> Scoreboard:
    columns: dict[str, Callable[[StrategySummary], Cell]] = {
        "Finding": lambda s: finding(summary, s, VERDICTS[s.verdict]),
        "Gain over twin": lambda s: with_margin(s.vs_fixed),
        "Updates": lambda s: Cell(f"{s.updates:,}"),
        "Drift": lambda s: Cell(number(s.parameter_drift, ".3f")),
    }
    key = (
        "A frozen twin is the same model, never updated after the warm-up. The gain is the log "
        "loss saved against it, over all bars. That one fit is a matter of luck, so another "
        "start may answer differently."
    )
    return tabulated({name: s for name, s in summary.asked.items() if s.twin}, columns, key)


def next_bar(summary: Summary) -> Scoreboard:
    columns: dict[str, Callable[[StrategySummary], Cell]] = {
        "Chance of a rise": lambda s: Cell(_chance(s.probability)),
        "Wants to be": lambda s: Cell(UNKNOWN if s.probability is None else POSITIONS[s.position]),
    }
    note = "These are the forecasts for the next bar, and the positions that they call for."
    return tabulated(summary.asked, columns, note)


def tabulated(
    rows: Mapping[str, T], columns: Mapping[str, Callable[[T], Cell]], key: str
) -> Scoreboard:
    cells = {name: [cell(row) for cell in columns.values()] for name, row in rows.items()}
    return Scoreboard(list(columns), cells, key)


def finding(summary: Summary, strategy: StrategySummary, judgement: Judgement) -> Cell:
    return judged(summary, FAILED if strategy.error else judgement)


def judged(summary: Summary, judgement: Judgement) -> Cell:
    if summary.answer is Answer.SUSPECT and judgement.tone == "good":
        return Cell("too good to trust", tone="warn")
    return Cell(judgement.text, tone=judgement.tone)


def with_margin(interval: Interval | None) -> Cell:
    if interval is None:
        return Cell(UNKNOWN)
    return Cell(f"{interval.advantage:+.4f}", f"±{interval.high - interval.advantage:.4f}")


def _chance(probability: float | None) -> str:
    """Rounded towards a half, or it could seem to reach a threshold that it does not."""
    if probability is None:
        return UNKNOWN
    return f"{50 + math.trunc(round(1000 * (probability - 0.5), 9)) / 10:.1f}%"
