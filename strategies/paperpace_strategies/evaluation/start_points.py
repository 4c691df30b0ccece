"""How much of an answer is the luck of the warm-up."""

from typing import NamedTuple

from paperpace_strategies.evaluation.summary import Answer, StrategySummary
from paperpace_strategies.experiment import Experiment
from paperpace_strategies.features.bars import Bars
from paperpace_strategies.features.base import Columns, columns_in
from paperpace_strategies.plan.plan import Plan

COUNT = 10
_DAY = 86_400_000


class StartPoint(NamedTuple):
    """A warm-up's first bar, and its results on the bars that all start points are scored on."""

    first_bar: int
    winner: str | None
    answer: Answer
    strategies: dict[str, StrategySummary]


def offsets(bars: int, period: int, warmup_bars: int) -> range:
    """Where the warm-ups begin: a day apart, unless that would use up half of the bars.

    Then they use a quarter. There are none if the bars are too few for ten that differ.
    """
    day, widest = -(-_DAY // period), (bars - warmup_bars) // 2 // (COUNT - 1)
    step = day if day <= widest else -(-widest // 2)
    return range(0, COUNT * step, step) if step > 0 else range(0)


def start_point(
    bars: Bars,
    plan: Plan,
    period: int,
    offset: int,
    last_offset: int,
    columns: Columns | None = None,
) -> StartPoint:
    """Learn from `offset` on, and score from the end of the last warm-up."""
    experiment = Experiment(plan, period)
    first_forecast = last_offset + plan.experiment.warmup_bars - 1
    for part in (slice(offset, first_forecast), slice(first_forecast, None)):
        experiment.clear_scores()
        experiment.advance_through(bars[part], columns_in(columns or {}, part))
    summary = experiment.summary()
    return StartPoint(int(bars["time"][offset]), summary.winner, summary.answer, summary.strategies)
