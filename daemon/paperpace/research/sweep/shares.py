"""A grid's work, with each distinct strategy run once, dealt into shares for workers.

Of the default grid's strategies few differ: `window` cannot affect `online`, for one.
"""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from paperpace.bar_files import Series
from paperpace.research.sweep.grid import Point
from paperpace_strategies.evaluation.assembly import Totals, recorded_settings, summarise
from paperpace_strategies.evaluation.summary import Progress, Summary
from paperpace_strategies.experiment import Experiment
from paperpace_strategies.plan.line_up import Plan
from paperpace_strategies.plan.recipe import Sampling
from paperpace_strategies.plan.strategy import LineUp


@dataclass(frozen=True)
class Share:
    """Strategies of many points that learn from the same samples, as one line-up."""

    plan: Plan
    line_up: LineUp


class Outcome(NamedTuple):
    progress: Progress
    totals: Totals


def deal(points: Sequence[Point], hands: int) -> list[Share]:
    plans: dict[Sampling, Plan] = {}
    merged = defaultdict[Sampling, LineUp](LineUp)
    for _, plan, line_up in points:
        for name, own in line_up.items():
            twin, against = (other and _key(line_up, other) for other in (own.twin, own.against))
            plans[own.recipe.samples] = plan
            merged[own.recipe.samples][_key(line_up, name)] = own._replace(
                twin=twin, against=against
            )
    shares = []
    for samples, line_up in merged.items():
        # Sorted, recipes that cost alike are neighbours, and so go to different hands.
        recipes = sorted({strategy.recipe.text for strategy in line_up.values()})
        for hand in range(min(hands, len(recipes))):
            keys = [key for key, s in line_up.items() if s.recipe.text in recipes[hand::hands]]
            shares.append(Share(plans[samples], line_up.only(keys)))
    return shares


def work(series: Series, share: Share) -> dict[str, Outcome]:
    experiment = Experiment(share.plan, series.period, line_up=share.line_up)
    experiment.advance_through(series.bars)
    progress = experiment.counts.progress()
    return {key: Outcome(progress, totals) for key, totals in experiment.totals().items()}


def summary_at(point: Point, series: Series, outcomes: Mapping[str, Outcome]) -> Summary:
    """The summary that a replay at this point would give."""
    own = {name: outcomes[_key(point.line_up, name)] for name in point.line_up}
    # Of what is known of the bars, only the reference loss depends on how models learn.
    warm_up = Experiment(point.plan, series.period, line_up=LineUp())
    warm_up.advance(series.bars[: point.plan.experiment.warmup_bars])
    progress = next(iter(own.values())).progress.model_copy(
        update={"reference_loss": warm_up.counts.progress().reference_loss}
    )
    totals = {name: outcome.totals for name, outcome in own.items()}
    return summarise(recorded_settings(point.plan), point.line_up, progress, totals)


def _key(line_up: LineUp, name: str) -> str:
    """The same for strategies whose totals are the same."""
    own = line_up[name]
    rival = own.against and line_up[own.against].recipe.text
    return f"{own.recipe.text} {own.rule} {rival}"
