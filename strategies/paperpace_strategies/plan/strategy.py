"""A strategy with every setting filled in."""

from collections.abc import Mapping
from typing import Any, NamedTuple, Self

from paperpace_strategies.features import catalogue
from paperpace_strategies.features.own import FeatureSettings
from paperpace_strategies.models import MODELS, make_model, model_class
from paperpace_strategies.plan.recipe import Recipe, Sampling
from paperpace_strategies.plan.settings import ExperimentSettings, SharedSettings, StrategySettings
from paperpace_strategies.policies import POLICIES
from paperpace_strategies.trading.rules import Rule
from paperpace_strategies.user_code.guard import Guard
from paperpace_strategies.user_code.imports import find
from paperpace_strategies.user_code.secrets import secrets_in

_THRESHOLDS = frozenset({"long_threshold", "short_threshold"})


class Strategy(NamedTuple):
    settings: StrategySettings
    start: StrategySettings
    """The settings of its warm-up, and so of its frozen twin."""
    recipe: Recipe
    rule: Rule
    twin: str | None = None
    """The strategy that it is compared with, unless it never updates."""
    against: str | None = None
    """The rival that it is compared with too, if the settings name one."""
    asked: bool = True
    """False for a twin that joined by itself."""

    @classmethod
    def of(
        cls,
        table: dict[str, Any],
        experiment: ExperimentSettings,
        own: Mapping[str, FeatureSettings],
    ) -> Self:
        """What its table does not set comes from the experiment, or else from its model."""
        shared = experiment.model_dump(include=set(SharedSettings.model_fields))
        model = model_class(table.get("model", "logistic"))
        usual = "threshold" if _THRESHOLDS & table.keys() else experiment.rule or model.default_rule
        settings = StrategySettings(**shared | table | {"rule": table.get("rule") or usual})
        kept = {"model", "features", "rule", *_THRESHOLDS, *model.shape}
        start = StrategySettings(**shared | settings.model_dump(include=kept), policy="fixed")

        features = catalogue.expanded(settings.features or model.default_features)
        of_model = {*model.Settings.model_fields}
        of_both = of_model | {*POLICIES[settings.policy].Settings.model_fields}
        recipe = Recipe(
            model=settings.model,
            policy=settings.policy,
            samples=Sampling.part_of(experiment),
            features=features,
            own_features={name: own[name] for name in features if name in own},
            warm_up=start.model_dump(include=of_model),
            updates=None if settings.policy == "fixed" else settings.model_dump(include=of_both),
        )
        thresholds = settings.long_threshold, settings.short_threshold
        rule = Rule(str(settings.rule), *thresholds, experiment.cost_bps)
        return cls(settings, start, recipe, rule, against=settings.against)

    @property
    def runs_users_code(self) -> bool:
        functions = (feature.function for feature in self.recipe.own_features.values())
        return self.recipe.model not in MODELS or any(functions)

    @property
    def is_per_bar(self) -> bool:
        every = (self.recipe.updates or {}).get("retrain_every")
        return self.recipe.policy == "online" or every == 1

    def guard(self, seconds: float | None = None) -> Guard:
        return Guard(seconds, secrets_in(self.settings.arguments).values())

    def check(self, table: StrategySettings, seconds: float | None = None) -> None:
        """Raise ValueError if its own table makes no sense, or it cannot run here."""
        settings, guard = self.settings, self.guard(seconds)
        reads = model_class(settings.model).Settings.model_fields
        of_models = {
            "arguments",
            *(name for m in MODELS.values() for name in m.Settings.model_fields),
        }
        if unread := sorted(table.model_fields_set & of_models - {*reads}):
            others = f"; it reads {', '.join(reads)}" if reads else ""
            raise ValueError(f"sets {unread[0]}, which {settings.model} does not read{others}")
        if self.rule.name != "threshold" and table.model_fields_set & _THRESHOLDS:
            raise ValueError(f"sets a threshold, which the rule {self.rule.name} does not read")
        settings.check_thresholds()
        policy = POLICIES[settings.policy]
        needs = policy(policy.Settings.part_of(settings)).needs()
        if settings.model not in MODELS:
            find(settings.model)  # On this thread, as some modules can be imported on no other.
        model = make_model(settings.model, settings, self.recipe.features, guard)
        if guard.failure:
            raise ValueError(f"cannot start: {guard.failure}")
        model.check(needs)
