"""How the pace that a strategy measures has moved over time."""

import numpy as np

from paperpace_strategies.evaluation.summary import Pace
from paperpace_strategies.experiment import Experiment
from paperpace_strategies.features.bars import Bars
from paperpace_strategies.features.base import Columns, columns_in
from paperpace_strategies.plan.line_up import LineUp
from paperpace_strategies.plan.plan import Plan


def pace_history(
    bars: Bars,
    plan: Plan,
    period: int,
    name: str,
    points: int = 200,
    columns: Columns | None = None,
) -> dict[int, Pace]:
    """Its pace after evenly spaced bars, by their times. It learns again, for none is stored."""
    strategy = plan.line_up()[name]._replace(twin=None, against=None)
    experiment, history = Experiment(plan, period, line_up=LineUp({name: strategy})), {}
    warm, start = min(plan.experiment.warmup_bars, len(bars)), 0
    for end in np.unique(np.linspace(warm, len(bars), points + 1).astype(int)).tolist():
        experiment.advance_through(bars[start:end], columns_in(columns or {}, slice(start, end)))
        if pace := experiment.learners[strategy.recipe].learning().pace:
            history[int(bars["time"][end - 1])] = pace
        start = end
    return history
