"""The half of a strategy that forecasts: a model, and the policy that updates it."""

import numpy as np

from paperpace_strategies.compiled import kernel
from paperpace_strategies.evaluation.forecasts import FORECAST, Forecasts
from paperpace_strategies.evaluation.scores import published
from paperpace_strategies.evaluation.summary import Learning
from paperpace_strategies.features.samples import Floats
from paperpace_strategies.features.spans import Span
from paperpace_strategies.models import make_model
from paperpace_strategies.models.base import Indices, distance
from paperpace_strategies.plan.settings import StrategySettings
from paperpace_strategies.policies import POLICIES
from paperpace_strategies.state import Stateful
from paperpace_strategies.warmup import warm_up


class Learner(Stateful):
    saved = ("_model", "_policy", "_start", "_begun", "_updates", "_drift", "_path", "_failure")

    def __init__(self, settings: StrategySettings, start: StrategySettings) -> None:
        """The model follows the settings `start` in the warm-up, and its own after that."""
        self._settings, self._start_settings = settings, start
        self._model = make_model(settings.model, settings.arguments, settings)
        self._policy = POLICIES[settings.policy](settings)
        self._start = self._model.parameters.copy()
        self._has_parameters = len(self._start) > 0  # A plug-in's cannot be seen.
        self._begun = False
        self._updates, self._drift, self._path = 0, 0.0, 0.0
        self._failure = ""

    @property
    def memory(self) -> int:
        return self._policy.memory

    @property
    def opaque(self) -> bool:
        """Whether `save` misses some of the state, so that only a replay can restore it."""
        return self._model.opaque or self._policy.opaque

    def advance(self, span: Span, now: int) -> Forecasts:
        """Learn from each bar of the span, and forecast the one after it."""
        forecasts = np.empty(len(span.bars), FORECAST)
        forecasts["made"] = now
        if self._failure:
            forecasts["probability"], forecasts["drift"] = np.nan, self._drift
        else:
            self._learn(span, forecasts)
        if not self._has_parameters:
            forecasts["drift"] = np.nan
        return forecasts

    def learning(self) -> Learning:
        return Learning(
            updates=self._updates,
            parameter_drift=self._drift if self._has_parameters else None,
            parameter_path=self._path if self._has_parameters else None,
            gate=self._policy.gate if self._begun and not self._failure else None,
            error=self._failure or None,
        )

    def _learn(self, span: Span, forecasts: Forecasts) -> None:
        if not self._begun:
            self._begin(span)

        before = self._model.parameters.copy()
        learned = self._policy.learn(self._model, span.samples, span.start)
        ahead = published(np.append(learned.forecasts, self._model.forecast(span.newest)))
        failed, updates, self._drift, self._path = _follow(
            forecasts, ahead, learned.updated, learned.path, before, self._start, self._path
        )
        self._updates += updates
        if failed:
            self._failure = self._model.failure or "its parameters overflowed; lower its rate"

    def _begin(self, span: Span) -> None:
        self._model.tuning = self._start_settings
        self._policy.begin(reference_loss=warm_up(self._model, span.samples[: span.start]))
        self._model.tuning = self._settings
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
