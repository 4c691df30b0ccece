"""The settings to try: every combination of some values for each of some keys."""

import itertools
import math
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from functools import reduce
from operator import getitem
from typing import Any, NamedTuple, TypeAlias

import numpy as np
from pydantic import ValidationError

from paperpace.config.explain import explain
from paperpace.errors import InputError
from paperpace.research.overrides import LISTS, changed, check_reach, parse_values, path_of, short
from paperpace_strategies.plan.line_up import LineUp
from paperpace_strategies.plan.plan import Plan

Value: TypeAlias = bool | int | float | str | None

MAX_POINTS = 10_000


class GridPoint(NamedTuple):
    settings: dict[str, Value]
    plan: Plan
    line_up: LineUp


class Grid:
    def __init__(self, base: Plan, axes: Mapping[str, Any] | None = None) -> None:
        """`axes` has a value, or several, by key. Without it, the neighbours of the base."""
        self.base = _changed(base, {})
        given = {short(key): _listed(values) for key, values in (axes or _neighbours(base)).items()}
        if (count := math.prod(map(len, given.values()))) > MAX_POINTS:
            raise InputError(f"the grid has {count:,} points; the most is {MAX_POINTS:,}")
        for key, values in given.items():
            nested = any(isinstance(value, list | tuple | dict) for value in values)
            if nested or not values or path_of(key)[-1] in LISTS:
                raise InputError(f"the grid needs single values for {key}, as in window=120,240")
        points = (_point(base, given, values) for values in itertools.product(*given.values()))
        self.points = list({tuple(point.settings.values()): point for point in points}.values())
        check_reach(self.points[0].plan, given)
        self.axes = {key: _in_order(point.settings[key] for point in self.points) for key in given}

    @property
    def warmup_bars(self) -> int:
        """The longest of its warm-ups."""
        return max(plan.experiment.warmup_bars for plan in self._plans())

    @property
    def columns(self) -> list[str]:
        """Those of a bar file that any of its features read."""
        plans = (plan for plan in self._plans() if plan.feature)
        return list(dict.fromkeys(column for plan in plans for column in plan.columns))

    @property
    def runs_users_code(self) -> bool:
        return any(own.runs_users_code for point in self.points for own in point.line_up.values())

    def _plans(self) -> list[Plan]:
        return [self.base, *(point.plan for point in self.points)]


def parse_axes(texts: Sequence[str]) -> dict[str, list[Any]]:
    """Read axes as the command line gives them. The settings themselves check the values.

    >>> parse_axes(["window=120, 240", "strategy.online.l2=0", "experiment.window=480"])
    {'window': [120, 240, 480], 'online.l2': [0]}
    """
    axes: dict[str, list[Any]] = {}
    for text in texts:
        key, _, values = text.partition("=")
        if not key.strip():
            raise InputError(f"--grid {text!r:.60}: expected KEY=A,B, as in window=120,240")
        axes.setdefault(short(key), []).extend(parse_values(values))
    return axes


def _listed(values: object) -> list[Any]:
    each = values if isinstance(values, Iterable) and not isinstance(values, str) else [values]
    return [value.item() if isinstance(value, np.generic) else value for value in each]


def _in_order(values: Iterable[Value]) -> list[Value]:
    """Numbers rise, and words stay as they were given."""
    return sorted(
        dict.fromkeys(values), key=lambda v: v if isinstance(v, int | float) else math.inf
    )


def _neighbours(base: Plan) -> dict[str, list[Value]]:
    """Half and double each setting. For the gate, its margin over 1."""
    settings, scales = dict(base.experiment), (0.5, 1, 2)
    margin = settings["gate_multiplier"] - 1
    wanted: dict[str, list[Value]] = {
        "learning_rate": [settings["learning_rate"] * scale for scale in scales],
        "retrain_every": [int(settings["retrain_every"] * scale) for scale in scales],
        "window": [int(settings["window"] * scale) for scale in scales],
        "gate_multiplier": [round(1 + margin * scale, 12) for scale in scales],
    }
    legal: dict[str, list[Value]] = {key: [] for key in wanted}
    for key, values in wanted.items():
        for value in values:
            with suppress(InputError):
                _changed(base, {key: value})
                legal[key].append(value)
    return legal


def _point(base: Plan, keys: Iterable[str], values: Sequence[object]) -> GridPoint:
    plan = _changed(base, dict(zip(keys, values, strict=True)))
    tables: Any = plan.tables()
    settings = {key: reduce(getitem, path_of(key), tables) for key in keys}
    return GridPoint(settings, plan, plan.line_up())


def _changed(base: Plan, changes: Mapping[str, object]) -> Plan:
    """A bare `Plan`, so that no other setting, such as a password, is sent to a worker."""
    tables = {name: getattr(base, name) for name in Plan.model_fields}
    try:
        return Plan.model_validate(changed(tables, changes))
    except ValidationError as error:
        raise InputError(f"in the grid, {explain(error)}") from None
