"""The plan: all settings that results depend on, and the line-up that follows from them."""

import json
from collections.abc import Sequence
from itertools import chain, count
from typing import Any, Self

from pydantic import Field, PrivateAttr, ValidationInfo, model_validator

from paperpace_strategies.choices import unknown
from paperpace_strategies.features import catalogue
from paperpace_strategies.features.own import FeatureSettings
from paperpace_strategies.models import model_class
from paperpace_strategies.plan.recipe import Recipe, Sampling
from paperpace_strategies.plan.settings import (
    ExperimentSettings,
    Name,
    SharedSettings,
    StrategySettings,
)
from paperpace_strategies.plan.strategy import THRESHOLDS, LineUp, Strategy
from paperpace_strategies.plan.table import SettingsTable
from paperpace_strategies.policies import POLICIES
from paperpace_strategies.trading.rules import Rule
from paperpace_strategies.user_code.secrets import concealed

PUBLISHED = ("fixed", "online", "rolling", "gated")
DEFAULT_LINE_UP = (*PUBLISHED, "auto")
BUILT_IN: dict[str, dict[str, Any]] = {
    **{name: {"policy": name} for name in POLICIES},
    "auto": {"model": "auto", "policy": "online"},
    "auto_fixed": {"model": "auto", "policy": "fixed"},
    "bayes": {"model": "bayes", "policy": "online"},
    "bayes_fixed": {"model": "bayes", "policy": "fixed"},
    "mlp_lm": {"model": "mlp", "policy": "rolling", "retrain_every": 1, "window": 2000},
    "mlp_sgd": {"model": "mlp", "policy": "online"},
    "mlp_fixed": {"model": "mlp", "policy": "fixed"},
}


class Plan(SettingsTable):
    """The `[experiment]`, `[strategy.NAME]` and `[feature.NAME]` tables.

    One that is read from JSON is the record of a run. Reading it imports nothing, and the code
    that it names never runs unless `with_code_from` finds it in the user's own settings.
    """

    experiment: ExperimentSettings = ExperimentSettings()
    strategy: dict[Name, StrategySettings] = Field(default_factory=dict)
    feature: dict[Name, FeatureSettings] = Field(default_factory=dict)
    _is_stored: bool = PrivateAttr(default=False)

    @model_validator(mode="after")
    def _can_run(self, info: ValidationInfo) -> Self:
        self._is_stored |= info.mode == "json"
        self._check_names()
        if not self._is_stored and (self.strategy or self.experiment.strategies):
            self.check()
        return self

    @property
    def columns(self) -> list[str]:
        """Those of a bar file that the line-up's features read."""
        used = (f for s in self.line_up().values() for f in s.recipe.own_features.values())
        return list(dict.fromkeys(feature.column for feature in used if feature.column))

    @property
    def runs_users_code(self) -> bool:
        return any(strategy.runs_users_code for strategy in self.line_up().values())

    @property
    def may_run_users_code(self) -> bool:
        return not self._is_stored

    def check(self) -> None:
        """Raise ValueError if a strategy cannot run here. This imports its plug-in."""
        for name, strategy in self.line_up().items():
            try:
                if self._is_stored and strategy.runs_users_code:
                    raise ValueError("needs code that your settings do not name")
                strategy.check(self.strategy.get(name) or StrategySettings())
            except ValueError as error:
                raise ValueError(f"strategy {name} {error}") from None

    def tables(self) -> dict[str, Any]:
        """As plain values, with no secrets. A strategy's table has only what it sets."""
        own = {n: s.model_dump(mode="json", exclude_unset=True) for n, s in self.strategy.items()}
        for table in own.values():
            if "arguments" in table:
                table["arguments"] = concealed(table["arguments"])
        return {
            "experiment": self.experiment.model_dump(mode="json") | {"strategies": [*self.named()]},
            "strategy": own,
            "feature": {name: each.model_dump(mode="json") for name, each in self.feature.items()},
        }

    def stored(self) -> str:
        return json.dumps(self.tables())

    def with_code_from(self, own: "Plan") -> "Plan":
        """This stored plan, able to run if the user's own settings name the same code.

        If they do not, it is given back as it is, and `check` says what they lack.
        """
        tables, known = {}, {_code(table): table.arguments for table in own.strategy.values()}
        for name, table in self.strategy.items():
            is_plug_in = ":" in table.model
            if is_plug_in and _code(table) not in known:
                return self
            tables[name] = (
                table.model_copy(update={"arguments": known[_code(table)]}) if is_plug_in else table
            )
        functions = {(each.function, each.fingerprint) for each in own.feature.values()}
        if any(
            f.function and (f.function, f.fingerprint) not in functions
            for f in self.feature.values()
        ):
            return self
        return Plan.model_construct(
            experiment=self.experiment, strategy=tables, feature=self.feature
        )

    def named(self) -> Sequence[str]:
        """The strategies that were asked for, without the twins that follow from them."""
        names = list(
            dict.fromkeys(self.experiment.strategies or [*DEFAULT_LINE_UP, *self.strategy])
        )
        for name in names:
            if (rival := self._table(name).get("against")) and rival not in names:
                names.append(rival)
        return names

    def line_up(self) -> LineUp:
        """The strategies to run. The frozen twin of one that updates joins if it is missing."""
        named, defined = self.named(), {*BUILT_IN, *self.strategy}
        # The list may also name twins, which have no table.
        line_up = LineUp(
            {name: self._strategy(self._table(name)) for name in named if name in defined}
        )
        for name, strategy in list(line_up.items()):
            if strategy.settings.policy != "fixed":
                twin, frozen = self._twin(name, line_up)
                line_up.setdefault(twin, frozen._replace(asked=twin in named, against=None))
                line_up[name] = strategy._replace(twin=twin)
        return line_up

    def _check_names(self) -> None:
        features = [*catalogue.BUILT_IN, *self.feature]
        if taken := sorted({*self.feature} & {*catalogue.BUILT_IN}):
            raise ValueError(f"[feature.{taken[0]}] has a built-in feature's name; choose another")
        for name, own in self.strategy.items():
            if name not in BUILT_IN and not {"model", "policy", "features"} & own.model_fields_set:
                meant = unknown("built-in strategy", name, BUILT_IN)
                raise ValueError(f"[strategy.{name}] needs a policy or a model, or is an {meant}")
            if own.against == name:
                raise ValueError(f"[strategy.{name}] cannot be against itself")
            for feature in own.features or ():
                if feature not in features:
                    raise ValueError(
                        f"[strategy.{name}] has an {unknown('feature', feature, features)}"
                    )
        if missing := [name for name in self.named() if name not in BUILT_IN | self.strategy]:
            for name in (name for name in missing if name not in self.line_up()):
                raise ValueError(unknown("strategy", name, BUILT_IN | self.strategy))

    def _table(self, name: str) -> dict[str, Any]:
        own = self.strategy[name].model_dump(exclude_unset=True) if name in self.strategy else {}
        return BUILT_IN.get(name, {}) | own

    def _strategy(self, table: dict[str, Any]) -> Strategy:
        shared = self.experiment.model_dump(include=set(SharedSettings.model_fields))
        model = model_class(table.get("model", "logistic"))
        rule = "threshold" if THRESHOLDS & table.keys() else shared["rule"] or model.default_rule
        settings = StrategySettings(**shared | {"rule": rule} | table)
        kept = settings.model_dump(include={"model", "features", "rule", *THRESHOLDS, *model.shape})
        start = StrategySettings(**shared | kept, policy="fixed")

        features = catalogue.expanded(settings.features or model.default_features)
        of_model, of_policy = (
            model.Settings.model_fields,
            POLICIES[settings.policy].Settings.model_fields,
        )
        updates = settings.model_dump(mode="json", include={*of_model, *of_policy})
        recipe = Recipe(
            model=settings.model,
            policy=settings.policy,
            samples=Sampling.part_of(self.experiment),
            features=features,
            own_features={name: self.feature[name] for name in features if name in self.feature},
            warm_up=start.model_dump(mode="json", include={*of_model}),
            updates=None if settings.policy == "fixed" else updates,
        )
        trading = Rule(
            settings.rule or rule,
            settings.long_threshold,
            settings.short_threshold,
            self.experiment.cost_bps,
        )
        return Strategy(settings, start, recipe, trading, against=settings.against)

    def _twin(self, name: str, line_up: LineUp) -> tuple[str, Strategy]:
        """Find the strategy that is this one frozen, or else make it under a free name."""
        strategy = line_up[name]
        recipe = strategy.recipe.frozen()
        frozen = Strategy(strategy.start, strategy.start, recipe, strategy.rule)
        tables = {n: self._table(n) for n in BUILT_IN | self.strategy}
        defined = ((n, self._strategy(t)) for n, t in tables.items() if t.get("policy") == "fixed")
        known = (pair for pair in chain(line_up.items(), defined) if pair[1].recipe == recipe)
        numbered = (f"{name[:30]}_fixed{n if n > 1 else ''}" for n in count(1))
        free = ((n, frozen) for n in numbered if n not in tables and n not in line_up)
        return next(chain(known, free))


def _code(table: StrategySettings) -> tuple[str, str]:
    return table.model, json.dumps(concealed(table.arguments), sort_keys=True)
