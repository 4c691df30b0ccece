"""The experiment on saved bars."""

import numpy as np

from paperpace.bar_files import Series
from paperpace.results import Run
from paperpace_strategies.evaluation.forecasts import FORECAST
from paperpace_strategies.experiment import Experiment
from paperpace_strategies.features.bars import pieces
from paperpace_strategies.plan.line_up import Plan


def replay(series: Series, plan: Plan) -> Run:
    experiment = Experiment(plan, series.period)
    count = max(len(series.bars) - plan.experiment.warmup_bars + 1, 0)
    forecasts = {name: np.empty(count, FORECAST) for name in experiment.line_up}
    start = 0
    for piece in pieces(series.bars):
        for name, made in experiment.advance(piece).items():
            forecasts[name][start : start + len(made)] = made
        start += len(made)
    return Run(plan, series.period, series.bars, forecasts, experiment.summary())
