"""The half of a strategy that forecasts: a model, and the policy that updates it."""

import numpy as np

from paperpace_strategies.compiled import kernel
from paperpace_strategies.evaluation.forecasts import FORECAST, Forecasts, published
from paperpace_strategies.evaluation.summary import Learning
from paperpace_strategies.features.samples import Floats, Samples
from paperpace_strategies.features.spans import Span
from paperpace_strategies.models import make_model
from paperpace_strategies.models.base import Indices, distance
from paperpace_strategies.models.warm_up import warm_up
from paperpace_strategies.plan.strategy import Strategy
from paperpace_strategies.policies import POLICIES
from paperpace_strategies.state import Stateful
from paperpace_strategies.user_code.guard import Guard

NEVER = -(2**63)


class Learner(Stateful):
    saved = ("_model", "_policy", "_start", "_begun", "_updates", "_drift", "_path", "_failure")

    def __init__(self, strategy: Strategy, guard: Guard) -> None:
        """The model follows the settings `start` in the warm-up, and its own after that."""
        settings, policy = strategy.settings, POLICIES[strategy.settings.policy]
        self._strategy, self._features, self._guard = strategy, strategy.recipe.features, guard
        self._model = make_model(settings.model, settings, self._features, guard)
        self._policy = policy(policy.Settings.part_of(settings))
        self._start = self._model.parameters.copy()
        self._has_parameters = len(self._start) > 0  # A plug-in's cannot be seen.
        self._begun = False
        self._updates, self._drift, self._path = 0, 0.0, 0.0
        self._failure = ""
        self.last = NEVER
        """The time of the last bar that it has seen. Whoever restores it must set this too."""

    @property
    def memory(self) -> int:
        return self._policy.memory

    @property
    def opaque(self) -> bool:
        """Whether only a replay can restore it. After a failure, that gives it another try."""
        return self._model.opaque or self._policy.opaque or bool(self._failure)

    def advance(self, span: Span) -> Forecasts:
        """Learn from each bar of the span that it has not seen, and forecast the one after it."""
        times = span.bars["time"]
        forecasts = np.empty(len(times) - times.searchsorted(self.last, side="right"), FORECAST)
        if self._failure:
            forecasts["probability"], forecasts["drift"] = np.nan, self._drift
        elif len(forecasts):
            self._learn(span, forecasts)
        if not self._has_parameters:
            forecasts["drift"] = np.nan
        self.last = max(self.last, int(times[-1]))
        return forecasts

    def learning(self) -> Learning:
        working = self._begun and not self._failure
        return Learning(
            updates=self._updates,
            parameter_drift=self._drift if self._has_parameters else None,
            parameter_path=self._path if self._has_parameters else None,
            gate=self._policy.gate if working else None,
            pace=self._model.pace() if working else None,
            error=self._failure or None,
        )

    def _learn(self, span: Span, forecasts: Forecasts) -> None:
        samples, newest = span.select(self._features)
        start = len(samples) - len(forecasts)
        if not self._begun:  # The last bar of the warm-up brings a forecast, but no new sample.
            start += 1
            self._begin(samples[:start])

        before = self._model.parameters.copy()
        learned = self._policy.learn(self._model, samples, start)
        ahead = published(np.append(learned.forecasts, self._model.forecast(newest)))
        lost, of_feature = span.failure(self._features)
        ahead[max(len(ahead) - lost, 0) :] = np.nan
        failed, updates, self._drift, self._path = _follow(
            forecasts, ahead, learned.updated, learned.path, before, self._start, self._path
        )
        self._updates += updates
        if failed:
            overflow = "its parameters overflowed; lower its rate"
            self._failure = of_feature or self._guard.failure or overflow

    def _begin(self, samples: Samples) -> None:
        own = self._model.settings
        self._model.settings = type(own).part_of(self._strategy.start)
        self._policy.begin(reference_loss=warm_up(self._model, samples))
        self._model.settings = own
        self._start, self._begun = self._model.parameters.copy(), True


@kernel
def _follow(
    forecasts: Forecasts,
    ahead: Floats,
    updated: Indices,
    path: Floats,
    before: Floats,
    start: Floats,
    travelled: float,
) -> tuple[bool, int, float, float]:
    """Fill in the forecasts. Give whether one failed, the updates, the drift and the path so far.

    `ahead` has a probability for each sample and one more. The first has usually been given
    already, as the last of the span before. Nothing counts from the first NaN or overflow on.
    """
    given = len(ahead) - len(forecasts)
    failed, updates, drift = False, 0, distance(start, before)
    for i in range(given, len(ahead)):
        failed = failed or np.isnan(ahead[i])
        if not failed and updates < len(updated) and updated[updates] == i - 1:
            step = distance(path[updates - 1] if updates else before, path[updates])
            away = distance(start, path[updates])
            failed = not np.isfinite(travelled + step + away)
            if not failed:
                travelled, drift, updates = travelled + step, away, updates + 1
        forecasts[i - given]["probability"] = np.nan if failed else ahead[i]
        forecasts[i - given]["drift"] = drift
    return failed, updates, drift, travelled
