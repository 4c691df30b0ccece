"""The line-up of strategies that follows from the settings."""

import json
from collections.abc import Sequence
from itertools import chain, count
from typing import Any, NamedTuple, Self

from pydantic import Field, ValidationInfo, model_validator

from paperpace_strategies.choices import unknown
from paperpace_strategies.evaluation.evidence import FALSE_ALARMS
from paperpace_strategies.models import model_class
from paperpace_strategies.plan.settings import ExperimentSettings, StrategyName, StrategySettings
from paperpace_strategies.plan.table import SettingsTable, Tuning
from paperpace_strategies.policies import POLICIES

METHOD_VERSION = 1
"""Raise it when the same bars and settings would give other forecasts than before."""

DEFAULT_LINE_UP = ("fixed", "online", "rolling", "gated")
BUILT_IN = {
    **{name: StrategySettings(policy=name) for name in POLICIES},
    "bayes": StrategySettings(model="bayes", policy="online"),
    "bayes_fixed": StrategySettings(model="bayes", policy="fixed"),
    "mlp_lm": StrategySettings(model="mlp", policy="rolling", retrain_every=1, window=2000),
    "mlp_sgd": StrategySettings(model="mlp", policy="online"),
    "mlp_fixed": StrategySettings(model="mlp", policy="fixed"),
}
_NO_TABLE = StrategySettings()


class Strategy(NamedTuple):
    """A member of the line-up, with every setting filled in."""

    settings: StrategySettings
    start: StrategySettings
    """The settings of its warm-up, and so of its frozen twin."""
    recipe: str
    """All that its forecasts depend on, as JSON. Equal recipes give equal forecasts."""
    twin: str | None
    """The strategy that it is compared with, unless it never updates."""


class LineUp(dict[str, Strategy]):
    @property
    def alpha(self) -> float:
        """Each comparison's share of false alarms: one with the coin each, and one with a twin."""
        return FALSE_ALARMS / sum(2 if strategy.twin else 1 for strategy in self.values())


class Plan(SettingsTable):
    """The `[experiment]` table and the `[strategy.NAME]` tables: all that results depend on."""

    experiment: ExperimentSettings = ExperimentSettings()
    strategy: dict[StrategyName, StrategySettings] = Field(default_factory=dict)

    @model_validator(mode="after")
    def _strategies_can_run(self, info: ValidationInfo) -> Self:
        if not self.strategy and not self.experiment.strategies:
            return self
        for name, own in self.strategy.items():
            if name not in BUILT_IN and not {"model", "policy"} & own.model_fields_set:
                raise ValueError(f"[strategy.{name}] needs a policy: one of {', '.join(POLICIES)}")
        line_up = self.line_up()
        for name in self.experiment.strategies or ():
            if name not in line_up:
                raise ValueError(unknown("strategy", name, BUILT_IN | self.strategy))
        # A plan in JSON is the record of a run, and must be readable without River or plug-ins.
        if info.mode != "json":
            self.check()
        return self

    def check(self) -> None:
        """Raise ValueError if a strategy cannot run here. This imports its plug-in."""
        for name, strategy in self.line_up().items():
            try:
                strategy.settings.check(self.strategy.get(name, _NO_TABLE).model_fields_set)
            except ValueError as error:
                raise ValueError(f"strategy {name} {error}") from None

    def named(self) -> Sequence[str]:
        """The strategies that were asked for, without the twins that follow from them."""
        return self.experiment.strategies or [*dict.fromkeys([*DEFAULT_LINE_UP, *self.strategy])]

    def line_up(self) -> LineUp:
        """The strategies to run. The frozen twin of one that updates joins if it is missing."""
        defined = BUILT_IN | self.strategy  # A list may also name twins that have no table.
        line_up = LineUp({name: self._strategy(name) for name in self.named() if name in defined})
        for name, strategy in list(line_up.items()):
            if strategy.settings.policy != "fixed":
                line_up[name] = strategy._replace(twin=self._twin(name, line_up))
        return line_up

    def _strategy(self, name: str) -> Strategy:
        common = self.experiment.model_dump(include=set(Tuning.model_fields))
        own: dict[str, Any] = {}
        for table in (BUILT_IN, self.strategy):
            if name in table:
                own |= table[name].model_dump(exclude_unset=True)
        settings = StrategySettings(**common | own)
        shape = settings.model_dump(include={"model", *model_class(settings.model).shape})
        start = StrategySettings(**common | shape, policy="fixed")
        return Strategy(settings, start, self._recipe(settings, start), twin=None)

    def _twin(self, name: str, line_up: LineUp) -> str:
        """Find the strategy that is this one frozen, or else add it under a free name."""
        start = line_up[name].start
        recipe = self._recipe(start, start)
        present = (n for n, strategy in line_up.items() if strategy.recipe == recipe)
        usual = (n for n in BUILT_IN | self.strategy if self._strategy(n).recipe == recipe)
        numbered = (f"{name[:30]}_fixed{n if n > 1 else ''}" for n in count(1))
        free = (n for n in numbered if n not in BUILT_IN | self.strategy | line_up)
        twin = next(chain(present, usual, free))
        line_up.setdefault(twin, Strategy(start, start, recipe, twin=None))
        return twin

    def _recipe(self, settings: StrategySettings, start: StrategySettings) -> str:
        of_model = {*model_class(settings.model).settings}
        later = {*POLICIES[settings.policy].settings, *of_model}
        recipe = {
            "method": METHOD_VERSION,
            "model": settings.model,
            "policy": settings.policy,
            "samples": self.experiment.model_dump(include={"warmup_samples", "scaling"}),
            "warm_up": start.model_dump(mode="json", include=of_model),
        }
        if settings.policy != "fixed":
            recipe["updates"] = settings.model_dump(mode="json", include=later)
        return json.dumps(recipe, sort_keys=True)
