"""Turning a failed validation of the settings into one line."""

import os
import re
from collections.abc import Iterator, Sequence
from typing import Any, get_args

from pydantic import BaseModel, ValidationError

from paperpace.config.mqtt import EXPECTED_URL
from paperpace.config.settings import Settings
from paperpace_strategies.choices import unknown

PREFIX = "PAPERPACE_"

_CREDENTIAL = re.compile(r"api_?key|secret|private_?key|passphrase|token", re.IGNORECASE)
_MAY_HOLD_A_PASSWORD = {"mqtt", "exchanges", "notify"}
_PLAINLY = {
    "tuple_type": 'expected a list, as in ["a", "b"]',
    "model_type": "expected a table",
    "dict_type": "expected a table",
    "too_short": "the list is empty",
    "string_pattern_mismatch": "use up to 40 letters, digits, dots, dashes and underscores",
}


def explain(error: ValidationError) -> str:
    problem = error.errors()[0]
    path = [part for part in problem["loc"] if isinstance(part, str) and part != "[key]"]
    if problem["type"] == "extra_forbidden":
        return _unknown_key(path)

    cause = _PLAINLY.get(problem["type"], problem["msg"].removeprefix("Value error, "))
    cause = cause.replace("Input should be", "expected")
    if path == ["streams"] and problem["type"] == "tuple_type":
        cause = "expected a list of tables: write [[streams]], or in a variable a JSON list"
    if path == ["mqtt", "url"] and problem["type"] == "url_parsing":
        cause = EXPECTED_URL
    if not path:
        return cause
    value = problem["input"]
    shown = isinstance(value, str | int | float) and path[0] not in _MAY_HOLD_A_PASSWORD
    return f"setting {'.'.join(path)}{f' = {value!r:.60}' if shown else ''}: {cause}"


def _unknown_key(path: Sequence[str]) -> str:
    name = ".".join(path)
    if _CREDENTIAL.search(path[-1]) and path[0] != "mqtt":
        return f"unknown setting {name!r}; paperpace cannot trade, so it takes no credentials"
    own_name = path[1] if len(path) > 2 else "NAME"
    keys = list(_keys(Settings, own_name))
    if _variable(name) in os.environ:
        return unknown("variable", _variable(name), [*map(_variable, keys)])
    return unknown("setting", name, keys)


def _variable(key: str) -> str:
    return PREFIX + key.upper().replace(".", "__")


def _keys(table: type[BaseModel], own_name: str) -> Iterator[str]:
    """Every dotted key. `own_name` stands in where the user names a table."""
    for key, field in table.model_fields.items():
        kinds: tuple[Any, ...] = (field.annotation, *get_args(field.annotation))
        inner = next((kind for kind in kinds if hasattr(kind, "model_fields")), None)
        if inner is None:
            yield key
        else:
            prefix = f"{key}.{own_name}" if field.default_factory is dict else key
            yield from (f"{prefix}.{rest}" for rest in _keys(inner, own_name))
