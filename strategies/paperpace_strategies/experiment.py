"""One stream of bars, fed to every strategy alike."""

from collections.abc import Callable, Collection, Mapping
from types import MappingProxyType
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from paperpace_strategies.evaluation.assembly import (
    Totals,
    live_score,
    recorded_settings,
    summarise,
)
from paperpace_strategies.evaluation.forecasts import (
    HINDSIGHT,
    NO_FORECASTS,
    Disagreement,
    Forecasts,
    first_disagreement,
)
from paperpace_strategies.evaluation.progress import BarCounts
from paperpace_strategies.evaluation.scores import NO_GRADES, Outcomes, Scorecard
from paperpace_strategies.evaluation.summary import Learning, LiveScore, Summary
from paperpace_strategies.features import catalogue
from paperpace_strategies.features.bars import Bars, slices
from paperpace_strategies.features.base import Columns, FeatureSet, columns_in
from paperpace_strategies.features.basic import Basic
from paperpace_strategies.features.own import OwnFeature
from paperpace_strategies.features.spans import Sampler
from paperpace_strategies.features.wide import Wide
from paperpace_strategies.learner import Learner
from paperpace_strategies.models import MODELS
from paperpace_strategies.plan.line_up import LineUp
from paperpace_strategies.plan.plan import Plan
from paperpace_strategies.plan.recipe import Recipe
from paperpace_strategies.state import Stateful
from paperpace_strategies.trading.account import Account
from paperpace_strategies.user_code.guard import Guard

_NONE: Mapping[str, Any] = MappingProxyType({})


class Trace(NamedTuple):
    """A strategy's `SCORES` and `ACCOUNT` records, just after each bar."""

    scores: NDArray[np.void]
    account: NDArray[np.void]


class Experiment(Stateful):
    """The engine behind live streams, replays, sweeps and recovery.

    However a series is split between calls to `advance`, and wherever the experiment and its
    learners are saved and restored, every forecast and total is bit-identical. Memory does not grow
    with the number of bars seen. Learners are saved apart, as each belongs to a record of its own.
    """

    saved = ("_sampler", "counts", "scorecards", "accounts")

    def __init__(
        self,
        plan: Plan,
        period: int,
        *,
        line_up: LineUp | None = None,
        seconds: float | None = None,
    ) -> None:
        """`period` is a bar's length in milliseconds, and `seconds` limits calls to users' code.

        A `line_up` replaces the plan's own. Its strategies must sample as the plan does.
        """
        self.line_up = plan.line_up() if line_up is None else line_up
        self._plan, self._period, self._seconds = plan, period, seconds
        self._settings = recorded_settings(plan, self.line_up)
        self.learners: dict[Recipe, Learner] = {}
        """Strategies that differ only in how they trade share one."""
        for name, strategy in self.line_up.items():
            if strategy.recipe not in self.learners:
                self.learners[strategy.recipe] = self.new_learner(name)
        self._sampler = Sampler(self._feature_sets(), plan.experiment.warmup_samples, period)
        self.counts = BarCounts(plan.experiment, period)
        self.scorecards = {name: Scorecard() for name in self.line_up}
        self.accounts = {name: Account(strategy.rule) for name, strategy in self.line_up.items()}
        self.disagreements: dict[str, Disagreement] = {}
        """By strategy, the first recorded forecast that its learner did not repeat."""

    def advance(
        self,
        bars: Bars,
        now: Callable[[], int] = lambda: HINDSIGHT,
        columns: Columns = _NONE,
        recorded: Mapping[str, Forecasts] = _NONE,
    ) -> dict[str, Forecasts]:
        """Take any number of closed bars, oldest first, and give the forecasts made after each.

        Those `recorded` for the first of these bars stand, and a learner that has yet to see them
        is checked against them. Raises ValueError, and changes nothing, if a bar is invalid or out
        of sequence.
        """
        span = self._sampler.advance(bars, columns)
        self.counts.add(bars)
        if not span:
            return dict.fromkeys(self.line_up, NO_FORECASTS)
        made = {recipe: learner.advance(span) for recipe, learner in self.learners.items()}
        finished = now()
        for each in made.values():
            each["made"] = finished
        forecasts = {name: made[strategy.recipe] for name, strategy in self.line_up.items()}
        for name, earlier in recorded.items():
            forecasts[name] = self._continued(name, span.bars, earlier, forecasts[name])
        self.score(span.bars, forecasts)
        return forecasts

    def advance_through(self, bars: Bars, columns: Columns = _NONE) -> None:
        """Take a series of any length a piece at a time, and keep only the totals."""
        for piece in slices(len(bars)):
            self.advance(bars[piece], columns=columns_in(columns, piece))

    def rescore(
        self, bars: Bars, recorded: Mapping[str, Forecasts], traced: Collection[str] = ()
    ) -> dict[str, Trace]:
        """Take bars and all their forecasts in place of `advance`, and learn nothing."""
        followed = self.counts.followed(bars)
        self.counts.add(bars)
        return self.score(followed, recorded, traced)

    def score(
        self, bars: Bars, forecasts: Mapping[str, Forecasts], traced: Collection[str] = ()
    ) -> dict[str, Trace]:
        """Score and settle what stood for each bar, and let the forecast made after it stand."""
        outcomes, traces = Outcomes.of(bars, self._period), {}
        grades = {n: card.grade(outcomes, forecasts[n]) for n, card in self.scorecards.items()}
        for name, strategy in self.line_up.items():
            own, trace = forecasts[name], name in traced
            rivals = (
                grades[other] if other else NO_GRADES for other in (strategy.twin, strategy.against)
            )
            traces[name] = Trace(
                self.scorecards[name].add(outcomes, own, (grades[name], *rivals), trace),
                self.accounts[name].add(bars, outcomes.moves, own["probability"].copy(), trace),
            )
        return {name: traces[name] for name in traced}

    def clear_scores(self) -> None:
        """Score from the next forecast on. What has been learned stays."""
        for name in self.line_up:
            self.scorecards[name].clear()
            self.accounts[name].clear()

    def totals(self, learnings: Mapping[str, Learning] = _NONE) -> dict[str, Totals]:
        """`learnings` stand in for the learners' own, as after `rescore`."""
        return {
            name: Totals(
                learnings.get(name) or self.learners[strategy.recipe].learning(),
                self.scorecards[name].totals,
                self.accounts[name].totals,
            )
            for name, strategy in self.line_up.items()
        }

    def summary(self, learnings: Mapping[str, Learning] = _NONE) -> Summary:
        return summarise(
            self._settings, self.line_up, self.counts.progress(), self.totals(learnings)
        )

    def live_scores(self) -> dict[str, LiveScore]:
        alpha = self.line_up.alpha
        return {name: live_score(card.totals, alpha) for name, card in self.scorecards.items()}

    def new_learner(self, name: str) -> Learner:
        strategy = self.line_up[name]
        guard = strategy.guard(self._seconds)
        return Learner(strategy, guard if strategy.recipe.model in MODELS else self._guarded(guard))

    def _guarded(self, guard: Guard) -> Guard:
        if not self._plan.may_run_users_code:
            guard.failure = "your settings do not name this code"
        return guard

    def _feature_sets(self) -> dict[str, FeatureSet]:
        """Each is made once, whichever strategies use it."""
        sets: dict[str, FeatureSet] = {}
        for recipe, learner in self.learners.items():
            for name in dict.fromkeys(map(catalogue.set_of, recipe.features)):
                if name not in sets:
                    sets[name] = self._feature_set(name, recipe)
                sets[name].memory = max(sets[name].memory, learner.memory)
        return sets

    def _feature_set(self, name: str, recipe: Recipe) -> FeatureSet:
        if not (own := recipe.own_features.get(name)):
            return Basic(recipe.samples.scaling) if name == "basic" else Wide(self._period)
        guard = self._guarded(Guard(self._seconds)) if own.function else Guard()
        return OwnFeature(name, own, guard)

    def _continued(self, name: str, bars: Bars, recorded: Forecasts, made: Forecasts) -> Forecasts:
        """A restored learner makes forecasts only for the last of the bars."""
        skipped = len(bars) - len(made)
        if len(recorded) < skipped:
            raise ValueError(f"{name} lacks forecasts for bars that it has learned from")
        if found := first_disagreement(bars[skipped:], recorded[skipped:], made):
            self.disagreements.setdefault(name, found)
        return np.concatenate((recorded, made[len(recorded) - skipped :]))
