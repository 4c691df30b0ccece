"""A grid's work, with each distinct strategy run once, dealt into shares for workers.

Of the default grid's 324 strategies only 42 differ: `window` cannot affect `online`, for one.
"""

import json
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from paperpace.bar_files import Series
from paperpace.research.sweep.grid import Point
from paperpace_strategies.evaluation.forecasts import HINDSIGHT, NO_FORECASTS
from paperpace_strategies.evaluation.scorecard import Scorecard
from paperpace_strategies.evaluation.summarise import summarise
from paperpace_strategies.evaluation.summary import Learning, Progress, Summary
from paperpace_strategies.features.bars import pieces
from paperpace_strategies.features.spans import Sampler
from paperpace_strategies.learner import Learner
from paperpace_strategies.plan.line_up import Strategy
from paperpace_strategies.plan.settings import ExperimentSettings
from paperpace_strategies.trading.account import Rule


class Job(NamedTuple):
    """A strategy, and each trading rule that its forecasts are to be scored by."""

    strategy: Strategy
    twin: Strategy | None
    rules: set[Rule]


@dataclass(frozen=True)
class Share:
    """Jobs that learn from the same samples."""

    settings: ExperimentSettings
    jobs: list[Job]


@dataclass(frozen=True)
class Outcome:
    """What a summary needs of a job. The learner stays behind, as a plug-in may not pickle."""

    progress: Progress
    learning: Learning
    scorecards: dict[Rule, Scorecard]


def deal(points: Sequence[Point], hands: int) -> list[Share]:
    settings: dict[str, ExperimentSettings] = {}
    jobs: dict[str, dict[str, Job]] = defaultdict(dict)
    for _, plan, line_up in points:
        for strategy in line_up.values():
            samples = str(json.loads(strategy.recipe)["samples"])
            settings[samples] = plan.experiment
            new = Job(strategy, line_up[strategy.twin] if strategy.twin else None, set())
            jobs[samples].setdefault(strategy.recipe, new).rules.add(Rule.of(plan.experiment))
    # Sorted, jobs that cost alike are neighbours, and so go to different hands.
    return [
        Share(settings[samples], [by_recipe[recipe] for recipe in sorted(by_recipe)[hand::hands]])
        for samples, by_recipe in jobs.items()
        for hand in range(min(hands, len(by_recipe)))
    ]


def work(series: Series, share: Share) -> dict[str, Outcome]:
    """Give each job's outcome, by its recipe."""
    needed = {s.recipe: s for job in share.jobs for s in (job.strategy, job.twin) if s}
    learners = {recipe: Learner(s.settings, s.start) for recipe, s in needed.items()}
    scorecards = {
        job.strategy.recipe: {rule: Scorecard(rule, series.period) for rule in job.rules}
        for job in share.jobs
    }
    twins = {job.twin.recipe for job in share.jobs if job.twin}
    sampler = Sampler(share.settings, series.period, max(one.memory for one in learners.values()))
    for span in filter(None, map(sampler.advance, pieces(series.bars))):
        frozen = {recipe: learners[recipe].advance(span, HINDSIGHT) for recipe in twins}
        for strategy, twin, _ in share.jobs:
            recipe = strategy.recipe
            own = frozen[recipe] if recipe in twins else learners[recipe].advance(span, HINDSIGHT)
            for scorecard in scorecards[recipe].values():
                scorecard.add(span.bars, own, frozen[twin.recipe] if twin else NO_FORECASTS)
    return {
        recipe: Outcome(sampler.progress(), learners[recipe].learning(), by_rule)
        for recipe, by_rule in scorecards.items()
    }


def summary_at(point: Point, series: Series, outcomes: Mapping[str, Outcome]) -> Summary:
    """The summary that a replay at this point would give."""
    settings = point.plan.experiment
    own = {name: outcomes[strategy.recipe] for name, strategy in point.line_up.items()}
    scorecards = {name: outcome.scorecards[Rule.of(settings)] for name, outcome in own.items()}
    # Of a sampler's findings, only the reference loss depends on how models learn.
    warm_up = Sampler(settings, series.period, memory=0)
    warm_up.advance(series.bars[: settings.warmup_bars])
    progress = next(iter(own.values())).progress.model_copy(
        update={"reference_loss": warm_up.progress().reference_loss}
    )
    learnings = {name: outcome.learning for name, outcome in own.items()}
    return summarise(point.line_up, progress, learnings, scorecards)
