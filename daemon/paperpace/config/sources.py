"""Gathering settings: flags override `PAPERPACE_` variables, which override the TOML file."""

import json
import os
import re
import tomllib
import unicodedata
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any, TypeAlias

from pydantic import ValidationError

from paperpace.config.explain import PREFIX, explain
from paperpace.config.settings import Settings
from paperpace.errors import InputError
from paperpace_strategies.user_code.imports import add_folder

Values: TypeAlias = Mapping[str, Any]

# Kubernetes sets these in every pod when a service is named after the program.
_SERVICE_LINK = re.compile(r"\w+_(SERVICE_HOST|SERVICE_PORT\w*|PORT_\d+_\w+)=|\w+_PORT=tcp://")
_MAX_CHARACTERS = 1_000_000


def load(
    file: Path | None = None,
    *,
    flags: Values | None = None,
    stream_flags: Values | None = None,
    add: Sequence[str] = (),
) -> Settings:
    """Read and check the settings. A flag that is None was not given.

    `stream_flags` replace their keys in every `[[streams]]` table; `add` extends the line-up.
    """
    values: Values = {}
    if file:
        values = _read_file(file)
        add_folder(file.parent)
    for layer in (*_read_variables(), flags or {}):
        values = _merged(values, layer)
    if stream_flags and isinstance(tables := values.get("streams", [{}]), list):
        values = _merged(values, {"streams": [_merged(table, stream_flags) for table in tables]})
    if add := [name.strip() for names in add for name in names.split(",")]:
        names = [*_validated(values).named(), *add]
        values = _merged(values, {"experiment": {"strategies": names}})
    return _validated(values)


def _validated(values: Values) -> Settings:
    try:
        return Settings.model_validate(values)
    except ValidationError as error:
        raise InputError(explain(error)) from None


def _read_file(file: Path) -> Values:
    try:
        with file.open(encoding="utf-8-sig") as stream:
            text = stream.read(_MAX_CHARACTERS + 1)
        if len(text) > _MAX_CHARACTERS:
            raise InputError(f"{file}: a settings file may be 1 MB at most")
        return tomllib.loads(text)
    except OSError as error:
        raise InputError(f"{file}: {error.strerror}") from None
    except UnicodeDecodeError:
        raise InputError(f"{file}: this is not UTF-8 text; save it as UTF-8") from None
    except (ValueError, RecursionError) as error:
        raise InputError(f"{file}: this is not valid TOML: {error}{_hint(text, error)}") from None


def _hint(text: str, error: Exception) -> str:
    """Name a character that only looks right, as text copied from a web page has."""
    if place := re.search(r"line (\d+), column (\d+)", str(error)):
        found = text.split("\n")[int(place[1]) - 1][int(place[2]) - 1 :][:1]
        if not found.isascii():
            return f"; retype the {unicodedata.name(found, 'character').lower()} there"
    return ""


def _read_variables() -> Iterator[Values]:
    """One layer for each variable, so that a mistyped name is refused like any unknown key."""
    for name, text in sorted(os.environ.items()):
        if not name.startswith(PREFIX) or not text or _SERVICE_LINK.match(f"{name}={text}"):
            continue
        value: Any = text
        if text[0] in "[{" and not name.endswith("PASSWORD"):
            try:
                value = json.loads(text)
            except (ValueError, RecursionError) as error:
                raise InputError(f"{name}: this is not valid JSON: {error}") from None
        for key in reversed(name.removeprefix(PREFIX).lower().split("__")):
            value = {key: value}
        yield value


def _merged(base: Any, override: Values) -> Any:
    if not isinstance(base, Mapping):
        return base  # Validation will say that a table belongs here.
    merged = dict(base)
    for key, value in override.items():
        if isinstance(value, Mapping):
            merged[key] = _merged(merged.get(key, {}), value)
        elif value is not None:
            merged[key] = value
    return merged
