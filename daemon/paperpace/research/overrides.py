"""Changes to a plan, as `--set` and `--grid` name them."""

import tomllib
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

from pydantic import BaseModel

from paperpace.config.sources import load
from paperpace.errors import InputError
from paperpace_strategies.plan.plan import Plan

LISTS = ("strategies", "features")
"""The settings whose one value is a list of names."""
_FORWARD_ONLY = {
    "fee_bps": "set cost_bps",
    "allow_short": "NAME.short_threshold=0 keeps a strategy from going short",
}


def path_of(key: str) -> tuple[str, ...]:
    """A bare key is the experiment's, and one after a name is that strategy's.

    >>> path_of("cost-bps"), path_of("slow.l2")
    (('experiment', 'cost_bps'), ('strategy', 'slow', 'l2'))
    >>> path_of("strategy.v1.2.arguments.C")
    ('strategy', 'v1.2', 'arguments', 'C')
    """
    table, _, rest = key.strip().partition(".")
    if table not in Plan.model_fields or not rest:
        table, rest = "strategy" if rest else "experiment", key.strip()
    own, _, argument = rest.partition(".arguments.")
    if argument:
        return table, own, "arguments", *argument.split(".")
    name, _, setting = rest.rpartition(".")
    return table, *([name] if name else []), setting.replace("-", "_")


def short(key: str) -> str:
    """The shortest way to write a key.

    >>> short("experiment.l2"), short("strategy.slow.l2"), short("feature.rsi.lookback")
    ('l2', 'slow.l2', 'feature.rsi.lookback')
    """
    path = path_of(key)
    brief = ".".join(path[1:])
    return brief if path_of(brief) == path else ".".join(path)


def parse_value(text: str) -> Any:
    """Read a value as TOML does, but a word needs no quotes.

    >>> [parse_value(text) for text in ("5", ".5", "true", "online", "[1, 2]", "2024-01-31")]
    [5, 0.5, True, 'online', [1, 2], '2024-01-31']
    """
    text = text.strip()
    try:
        value = tomllib.loads(f"value = {'0' * text.startswith('.')}{text}")["value"]
    except (ValueError, RecursionError):
        return text
    return value if isinstance(value, int | float | str | list | dict) else text


def parse_changes(texts: Sequence[str]) -> dict[str, Any]:
    """
    >>> parse_changes(["cost_bps=2", "mine.features=wide,rsi"])
    {'cost_bps': 2, 'mine.features': ['wide', 'rsi']}
    """
    changes = {}
    for text in texts:
        key, _, value = text.partition("=")
        if not key.strip() or not value.strip():
            raise InputError(f"--set {text!r:.60}: expected KEY=VALUE, as in cost_bps=2")
        is_list = path_of(key)[-1] in LISTS
        changes[key.strip()] = parse_values(value) if is_list else parse_value(value)
    return changes


def parse_values(text: str) -> list[Any]:
    """Commas or spaces part them, and brackets are optional, as a shell may drop their quotes."""
    return [parse_value(word) for word in text.strip("[] ").replace(",", " ").split()]


def changed(tables: Mapping[str, Any], changes: Mapping[str, Any]) -> dict[str, Any]:
    """
    >>> changed({"experiment": {"l2": 0}}, {"window": 9, "slow.l2": 1})
    {'experiment': {'l2': 0, 'window': 9}, 'strategy': {'slow': {'l2': 1}}}
    """
    result = dict(tables)
    for key, value in changes.items():
        result = _with_value(result, path_of(key), value)
    return result


def load_changed(config: Path | None, add: Sequence[str], changes: Mapping[str, Any]) -> Plan:
    """The settings, with changes that override the variables and the file."""
    plan = load(config, flags=changed({}, changes), add=add)
    check_reach(plan, changes)
    return plan


def check_reach(plan: Plan, keys: Iterable[str]) -> None:
    """Refuse a change to what does not run, as it would be ignored."""
    line_up = plan.line_up()
    for key in keys:
        table, name, *_ = path_of(key)
        if table == "experiment" and name in _FORWARD_ONLY:
            raise InputError(
                f"{key}: only the daemon's forward account reads it; on saved bars, "
                f"{_FORWARD_ONLY[name]}"
            )
        if table == "strategy" and name not in line_up:
            raise InputError(f"{key}: {name} is not in the line-up; add it with --add {name}")
        if table == "feature" and not any(name in s.recipe.features for s in line_up.values()):
            raise InputError(f"{key}: no strategy uses {name}; add --set mine.features=wide,{name}")


def _with_value(table: object, path: Sequence[str], value: object) -> dict[str, Any]:
    if isinstance(table, BaseModel):
        table = {key: own for key, own in table if key in table.model_fields_set}
    values = dict(table) if isinstance(table, Mapping) else {}
    key, *rest = path
    return values | {key: _with_value(values.get(key), rest, value) if rest else value}
