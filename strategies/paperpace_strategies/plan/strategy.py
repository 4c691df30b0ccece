"""A strategy with every setting filled in, and a line-up of them."""

from collections.abc import Iterable
from typing import NamedTuple

from paperpace_strategies.evaluation.evidence import FALSE_ALARMS
from paperpace_strategies.models import MODELS, make_model, model_class
from paperpace_strategies.plan.recipe import Recipe
from paperpace_strategies.plan.settings import StrategySettings
from paperpace_strategies.policies import POLICIES
from paperpace_strategies.trading.rules import Rule
from paperpace_strategies.user_code.guard import Guard
from paperpace_strategies.user_code.secrets import secrets_in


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

    def check(self, table: StrategySettings) -> None:
        """Raise ValueError if its own table makes no sense, or it cannot run here."""
        settings, guard = self.settings, self.guard()
        reads = model_class(settings.model).Settings.model_fields
        of_models = {
            "arguments",
            *(name for m in MODELS.values() for name in m.Settings.model_fields),
        }
        if unread := sorted(table.model_fields_set & of_models - {*reads}):
            others = f"; it reads {', '.join(reads)}" if reads else ""
            raise ValueError(f"sets {unread[0]}, which {settings.model} does not read{others}")
        if self.rule.name != "threshold" and table.model_fields_set & THRESHOLDS:
            raise ValueError(f"sets a threshold, which the rule {self.rule.name} does not read")
        settings.check_thresholds()
        policy = POLICIES[settings.policy]
        needs = policy(policy.Settings.part_of(settings)).needs()
        model = make_model(settings.model, settings, self.recipe.features, guard)
        if guard.failure:
            raise ValueError(f"cannot start: {guard.failure}")
        model.check(needs)


THRESHOLDS = frozenset({"long_threshold", "short_threshold"})


class LineUp(dict[str, Strategy]):
    @property
    def alpha(self) -> float:
        """Each comparison's share of the false alarms: with the coin, a twin and a rival."""
        return FALSE_ALARMS / sum(1 + bool(s.twin) + bool(s.against) for s in self.values())

    def only(self, names: Iterable[str]) -> "LineUp":
        """These strategies, and all that they are compared with."""
        wanted = list(names)
        for name in wanted:
            rivals = dict.fromkeys([self[name].twin, self[name].against])
            wanted += [rival for rival in rivals if rival and rival not in wanted]
        return LineUp({name: self[name] for name in wanted})
