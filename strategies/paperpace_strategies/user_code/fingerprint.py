"""Telling when a user's code has been edited."""

import ast
import hashlib
import inspect
import sys
from collections.abc import Iterator
from functools import cache
from types import ModuleType

from paperpace_strategies.user_code.imports import find


def fingerprint(name: str) -> str:
    """A digest of `module:name`, and of the definitions in its module that it uses.

    Comments, layout and the rest of the module do not count, so that adding a second feature to a
    file leaves the first one's record alone.
    """
    code = find(name)
    home = f"{getattr(code, '__module__', '')}:{getattr(code, '__name__', '')}"
    definitions = [text for place in dict.fromkeys([name, home]) for text in _used(place)]
    return hashlib.sha256("\n".join(definitions).encode()).hexdigest()[:16]


def module_digest(instance: object) -> str:
    """A digest of the whole module that defines its class."""
    return hashlib.sha256(_source(type(instance).__module__).encode()).hexdigest()


def _used(name: str) -> Iterator[str]:
    module, _, attribute = name.partition(":")
    wanted, unused = [attribute], ast.parse(_source(module)).body
    for each in wanted:
        found = [statement for statement in unused if each in _defined(statement)]
        unused = [statement for statement in unused if statement not in found]
        for statement in found:
            wanted += [node.id for node in ast.walk(statement) if isinstance(node, ast.Name)]
            yield ast.unparse(statement)


def _source(module: str) -> str:
    return _as_imported(sys.modules[module]) if module in sys.modules else ""


@cache  # The code that runs is the code that was imported, whatever the file holds by now.
def _as_imported(module: ModuleType) -> str:
    try:
        return inspect.getsource(module)
    except (OSError, TypeError):  # It is compiled, or was typed at a prompt.
        return ""


def _defined(statement: ast.stmt) -> set[str]:
    if isinstance(statement, ast.FunctionDef | ast.ClassDef):
        return {statement.name}
    names = (node for node in ast.walk(statement) if isinstance(node, ast.Name))
    return {name.id for name in names if isinstance(name.ctx, ast.Store)}
