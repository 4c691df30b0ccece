"""The plan: all settings that results depend on."""

import json
from collections.abc import Sequence
from functools import partial
from typing import Any, Self

from pydantic import Field, PrivateAttr, ValidationInfo, model_validator

from paperpace_strategies.choices import unknown
from paperpace_strategies.features import catalogue
from paperpace_strategies.features.own import FeatureSettings
from paperpace_strategies.models import MODELS
from paperpace_strategies.plan.line_up import BUILT_IN, DEFAULT_LINE_UP, LineUp
from paperpace_strategies.plan.settings import (
    ExperimentSettings,
    Name,
    StrategySettings,
)
from paperpace_strategies.plan.strategy import Strategy
from paperpace_strategies.plan.table import SettingsTable
from paperpace_strategies.user_code.secrets import concealed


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
                strategy.check(self.strategy.get(name) or StrategySettings(), self._time_limit())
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
        arguments = {_code(table): table.arguments for table in own.strategy.values()}
        plug_ins = {n: _code(t) for n, t in self.strategy.items() if t.model not in MODELS}
        if not {*plug_ins.values()} <= arguments.keys() or not _functions(self) <= _functions(own):
            return self
        tables = self.strategy | {
            name: self.strategy[name].model_copy(update={"arguments": arguments[code]})
            for name, code in plug_ins.items()
        }
        return Plan.model_construct(
            experiment=self.experiment, strategy=tables, feature=self.feature
        )

    def named(self) -> Sequence[str]:
        """The strategies that were asked for and their rivals, without the twins that follow."""
        listed = self.experiment.strategies or [*DEFAULT_LINE_UP, *self.strategy]
        names = list(dict.fromkeys(listed))
        for name in names:
            rival = self.strategy[name].against if name in self.strategy else None
            names += [rival] if rival and rival not in names else []
        return names

    def line_up(self) -> LineUp:
        tables = BUILT_IN | {
            name: BUILT_IN.get(name, {}) | table.model_dump(exclude_unset=True)
            for name, table in self.strategy.items()
        }
        fill = partial(Strategy.of, experiment=self.experiment, own=self.feature)
        return LineUp.of(self.named(), tables, fill)

    def _time_limit(self) -> float | None:
        """For each call that `check` makes to users' code, in seconds."""
        return None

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
        for name in self.named():
            if name not in BUILT_IN | self.strategy and name not in self.line_up():
                raise ValueError(unknown("strategy", name, BUILT_IN | self.strategy))


def _code(table: StrategySettings) -> tuple[str, str]:
    return table.model, json.dumps(concealed(table.arguments), sort_keys=True)


def _functions(plan: Plan) -> set[tuple[str, str | None]]:
    return {(each.function, each.fingerprint) for each in plan.feature.values() if each.function}
