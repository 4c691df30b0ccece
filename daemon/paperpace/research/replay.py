"""The experiment on saved bars."""

from collections.abc import Iterator

from paperpace.bar_files import Series
from paperpace.progress import tracked
from paperpace.research.spool import room_for_forecasts
from paperpace.results import Run
from paperpace_strategies.evaluation.forecasts import Forecasts
from paperpace_strategies.evaluation.summary import Summary
from paperpace_strategies.experiment import Experiment
from paperpace_strategies.features.bars import slices
from paperpace_strategies.plan.plan import Plan


def replay(series: Series, plan: Plan) -> Run:
    experiment, start = Experiment(plan, series.period), 0
    count = len(experiment.counts.followed(series.bars))
    forecasts = {name: room_for_forecasts(count) for name in experiment.line_up}
    for piece in _advancing(experiment, series):
        for name, made in piece.items():
            forecasts[name][start : start + len(made)] = made
        start += len(made)
    return Run(plan, series.period, series.bars, forecasts, experiment.summary(), series.columns)


def summary_of(series: Series, plan: Plan) -> Summary:
    """A replay that keeps no forecasts."""
    experiment = Experiment(plan, series.period)
    for _ in _advancing(experiment, series):
        pass
    return experiment.summary()


def _advancing(experiment: Experiment, series: Series) -> Iterator[dict[str, Forecasts]]:
    pieces = [series.at(rows) for rows in slices(len(series.bars))]
    for piece in tracked(pieces, "Replaying", len(pieces)):
        yield experiment.advance(piece.bars, columns=piece.columns)
