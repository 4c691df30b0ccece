"""The settings to try: every combination of some values for each of some names."""

import itertools
import math
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from typing import Any, NamedTuple, TypeAlias

from pydantic import ValidationError

from paperpace.config.explain import explain
from paperpace.errors import InputError
from paperpace_strategies.plan.line_up import Plan
from paperpace_strategies.plan.strategy import LineUp

Value: TypeAlias = int | float | str

MAX_POINTS = 10_000


class Point(NamedTuple):
    settings: dict[str, Value]
    plan: Plan
    line_up: LineUp


class Grid:
    def __init__(
        self, base: Plan, axes: Mapping[str, Value | Iterable[Value]] | None = None
    ) -> None:
        """Without `axes`, the neighbours of the base settings."""
        self.base = _changed(base, {})
        given = {name: _listed(values) for name, values in (axes or _neighbours(base)).items()}
        if (count := math.prod(map(len, given.values()))) > MAX_POINTS:
            raise InputError(f"the grid has {count:,} points; the most is {MAX_POINTS:,}")
        if unfit := [name for name, values in given.items() if not values or name == "strategies"]:
            raise InputError(f"the grid needs single values for {unfit[0]}, as in window=120,240")
        points = (_point(base, given, values) for values in itertools.product(*given.values()))
        self.points = list({tuple(point.settings.values()): point for point in points}.values())
        self.axes = {
            name: sorted({point.settings[name] for point in self.points}) for name in given
        }

    @property
    def warmup_bars(self) -> int:
        """The longest of its warm-ups."""
        plans = (self.base, *(point.plan for point in self.points))
        return max(plan.experiment.warmup_bars for plan in plans)


def parse_axes(texts: Sequence[str]) -> dict[str, list[Value]]:
    """Read axes as the command line gives them. The settings themselves check the values.

    >>> parse_axes(["window=120, 240", "experiment.l2=0", "window=480"])
    {'window': ['120', '240', '480'], 'l2': ['0']}
    """
    axes: dict[str, list[Value]] = {}
    for text in texts:
        name, _, values = text.partition("=")
        name = name.strip().removeprefix("experiment.").replace("-", "_")
        axes.setdefault(name, []).extend(values.strip("[] ").replace(",", " ").split())
    return axes


def _listed(values: Value | Iterable[Value]) -> list[Value]:
    if isinstance(values, Iterable) and not isinstance(values, str):
        return list(values)
    return [values]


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
    legal: dict[str, list[Value]] = {name: [] for name in wanted}
    for name, values in wanted.items():
        for value in values:
            with suppress(InputError):
                _changed(base, {name: value})
                legal[name].append(value)
    return legal


def _point(base: Plan, names: Iterable[str], values: Sequence[Value]) -> Point:
    plan = _changed(base, dict(zip(names, values, strict=True)))
    return Point({name: getattr(plan.experiment, name) for name in names}, plan, plan.line_up())


def _changed(base: Plan, changes: Mapping[str, Value]) -> Plan:
    """A bare `Plan`, so that no other setting, such as a password, is sent to a worker."""
    tables: dict[str, Any] = {name: getattr(base, name) for name in Plan.model_fields}
    tables["experiment"] = {**base.experiment.model_dump(exclude_unset=True), **changes}
    try:
        return Plan.model_validate(tables)
    except ValidationError as error:
        raise InputError(f"in the grid, {explain(error)}") from None
