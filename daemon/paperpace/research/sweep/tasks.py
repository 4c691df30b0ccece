"""A grid's work as tasks for workers, with each distinct strategy run once.

Most of a grid's strategies are the same as others: `window` cannot affect `online`, for one.
"""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from paperpace.bar_files import Series
from paperpace.research.sweep.findings import Start
from paperpace.research.sweep.grid import GridPoint
from paperpace_strategies.evaluation.assembly import Totals, recorded_settings, summarise
from paperpace_strategies.evaluation.progress import BarCounts
from paperpace_strategies.evaluation.start_points import start_point
from paperpace_strategies.evaluation.summary import Progress, Summary
from paperpace_strategies.experiment import Experiment
from paperpace_strategies.plan.line_up import LineUp
from paperpace_strategies.plan.plan import Plan
from paperpace_strategies.plan.recipe import Sampling


@dataclass(frozen=True)  # Dask would look inside a tuple.
class Task:
    """Strategies of many points that learn from the same samples, as one line-up."""

    plan: Plan
    line_up: LineUp


class Outcome(NamedTuple):
    progress: Progress
    totals: Totals


def split(points: Sequence[GridPoint], workers: int) -> list[Task]:
    """Give at most one task to a worker for each kind of sample."""
    plans, merged = {}, defaultdict[tuple[Sampling, str], LineUp](LineUp)
    for _, plan, line_up in points:
        # An experiment has one warm-up, one scaling, and one meaning for a feature's name.
        samples = Sampling.part_of(plan.experiment), repr(plan.feature)
        plans[samples] = plan
        for name, own in line_up.items():
            twin, rival = (other and identity(line_up, other) for other in (own.twin, own.against))
            merged[samples][identity(line_up, name)] = own._replace(twin=twin, against=rival)
    tasks = []
    for samples, line_up in merged.items():
        groups = _learning_together(line_up)
        for first in range(min(workers, len(groups))):
            keys = [key for group in groups[first::workers] for key in group]
            tasks.append(Task(plans[samples], line_up.only(keys)))
    return tasks


def run_task(series: Series, early: int, task: Task) -> dict[str, Outcome]:
    series = as_replayed(series, early, task.plan)
    experiment = Experiment(task.plan, series.period, line_up=task.line_up)
    experiment.advance_through(series.bars, series.columns)
    progress = experiment.counts.progress()
    return {key: Outcome(progress, totals) for key, totals in experiment.totals().items()}


def run_start(series: Series, early: int, plan: Plan, offset: int, last: int) -> Start:
    bars, period, columns, _ = as_replayed(series, early, plan)
    return Start(**start_point(bars, plan, period, offset, last, columns)._asdict())


def summary_at(point: GridPoint, series: Series, outcomes: Mapping[str, Outcome]) -> Summary:
    """The summary that a replay of the series at this point would give."""
    own = {name: outcomes[identity(point.line_up, name)] for name in point.line_up}
    # Of what is known of the bars, only the reference loss depends on how models learn.
    warm_up = BarCounts(point.plan.experiment, series.period)
    warm_up.add(series.bars[: point.plan.experiment.warmup_bars])
    progress = next(iter(own.values())).progress.model_copy(
        update={"reference_loss": warm_up.progress().reference_loss}
    )
    totals = {name: outcome.totals for name, outcome in own.items()}
    return summarise(recorded_settings(point.plan), point.line_up, progress, totals)


def as_replayed(series: Series, early: int, plan: Plan) -> Series:
    """Of the `early` bars, which come before `--since`, keep those that this plan warms up on."""
    return series.at(slice(max(early - plan.experiment.warmup_bars, 0), None))


def _learning_together(line_up: LineUp) -> list[list[str]]:
    """Strategies that differ only in their rule share a learner.

    The groups are sorted, so those that cost alike are neighbours, and go to different workers.
    """
    groups = defaultdict[str, list[str]](list)
    for key, strategy in line_up.items():
        groups[strategy.recipe.text].append(key)
    return [groups[recipe] for recipe in sorted(groups)]


def identity(line_up: LineUp, name: str) -> str:
    """The same for strategies whose totals are the same."""
    own = line_up[name]
    rival = own.against and line_up[own.against].recipe.text
    return f"{own.recipe.text} {own.rule} {rival}"
