"""A paper-trading daemon that measures whether learning faster helps.

The names in `__all__` are its API for notebooks. They load on first use, so that commands which
need none of them start quickly.
"""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from paperpace.api import (
        InputError,
        Journal,
        Run,
        Summary,
        Sweep,
        open_journal,
        read_bars,
        replay,
        sweep,
    )

__all__ = [
    "InputError",
    "Journal",
    "Run",
    "Summary",
    "Sweep",
    "open_journal",
    "read_bars",
    "replay",
    "sweep",
]

if not TYPE_CHECKING:  # A type checker would otherwise accept any misspelt name.

    def __getattr__(name: str) -> object:
        if name not in __all__:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        return getattr(import_module("paperpace.api"), name)


def __dir__() -> list[str]:
    return __all__
