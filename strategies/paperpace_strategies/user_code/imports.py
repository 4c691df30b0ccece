"""Finding what the settings name as `module:name`."""

import re
import sys
from importlib import import_module
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from paperpace_strategies.user_code.guard import USER_ERRORS, describe

NAME = re.compile(r"[^\W\d][\w.]*:[^\W\d]\w*")

_OBJECTS: dict[str, object] = {}


def check_river() -> None:
    if not find_spec("river"):
        raise ValueError("needs River; install it with: pip install river")


def add_folder(folder: Path) -> None:
    """Look for modules there too. It comes last, so that no file in it can hide a library."""
    if (entry := str(folder.absolute())) not in sys.path:
        sys.path.append(entry)


def name_of(code: object) -> str:
    """A name by which `find` gives this class, function or instance, at least in this process."""
    module, own = getattr(code, "__module__", ""), getattr(code, "__name__", type(code).__name__)
    # A notebook's definitions change under their names, and an earlier run must keep its own.
    if module != "__main__" and getattr(sys.modules.get(module), own, None) is code:
        return f"{module}:{own}"
    known = (name for name, other in _OBJECTS.items() if other is code)
    name = next(known, f"object_{len(_OBJECTS) + 1}:{own.strip('<>')}")
    _OBJECTS[name] = code
    return name


def find(name: str) -> Any:
    """Raises ValueError with the reason."""
    if name in _OBJECTS:
        return _OBJECTS[name]
    module_name, _, attribute = name.partition(":")
    if module_name.endswith(".py"):
        raise ValueError(f"cannot use {name}: name the module without .py")
    if module_name.partition(".")[0] == "river":
        check_river()
    try:
        add_folder(Path.cwd())
        module = import_module(module_name)
    except USER_ERRORS as error:
        missing = isinstance(error, ModuleNotFoundError) and error.name == module_name
        advice = "; put it beside the settings or on PYTHONPATH" if missing else ""
        raise ValueError(f"cannot import {module_name}: {describe(error)}{advice}") from None
    if not hasattr(module, attribute):
        place = getattr(module, "__file__", None) or module_name
        raise ValueError(f"cannot use {name}: {place} has no {attribute}")
    return getattr(module, attribute)
