"""The strategies that run together: those that were asked for, and their frozen twins."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from itertools import chain, count
from typing import Any, Self, TypeAlias

from paperpace_strategies.evaluation.evidence import FALSE_ALARMS
from paperpace_strategies.plan.strategy import Strategy
from paperpace_strategies.policies import POLICIES

_Table: TypeAlias = dict[str, Any]

PUBLISHED = ("fixed", "online", "rolling", "gated")
DEFAULT_LINE_UP = (*PUBLISHED, "auto")
BUILT_IN: dict[str, _Table] = {
    **{name: {"policy": name} for name in POLICIES},
    "auto": {"model": "auto", "policy": "online"},
    "auto_fixed": {"model": "auto", "policy": "fixed"},
    "bayes": {"model": "bayes", "policy": "online"},
    "bayes_fixed": {"model": "bayes", "policy": "fixed"},
    "mlp_lm": {"model": "mlp", "policy": "rolling", "retrain_every": 1, "window": 2000},
    "mlp_sgd": {"model": "mlp", "policy": "online"},
    "mlp_fixed": {"model": "mlp", "policy": "fixed"},
}


class LineUp(dict[str, Strategy]):
    @classmethod
    def of(
        cls, named: Sequence[str], tables: Mapping[str, _Table], fill: Callable[[_Table], Strategy]
    ) -> Self:
        """A missing twin joins by itself. It may be `named` too, though it has no table."""
        line_up = cls({name: fill(tables[name]) for name in named if name in tables})
        for name, strategy in list(line_up.items()):
            if strategy.settings.policy != "fixed":
                frozen = ((n, fill(t)) for n, t in tables.items() if t.get("policy") == "fixed")
                twin, found = line_up._twin(name, frozen, taken=tables)
                line_up.setdefault(twin, found._replace(asked=twin in named, against=None))
                line_up[name] = strategy._replace(twin=twin)
        return line_up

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

    def _twin(
        self, name: str, defined: Iterable[tuple[str, Strategy]], taken: Mapping[str, _Table]
    ) -> tuple[str, Strategy]:
        """Find the strategy that is this one frozen, or else make it under a free name."""
        strategy = self[name]
        frozen = Strategy(strategy.start, strategy.start, strategy.recipe.frozen(), strategy.rule)
        known = (pair for pair in chain(self.items(), defined) if pair[1].recipe == frozen.recipe)
        numbered = (f"{name[:30]}_fixed{n if n > 1 else ''}" for n in count(1))
        free = ((n, frozen) for n in numbered if n not in taken and n not in self)
        return next(chain(known, free))
