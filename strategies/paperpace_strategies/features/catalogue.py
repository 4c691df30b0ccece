"""The names that a strategy's `features` may list."""

from collections.abc import Iterable

from paperpace_strategies.features import basic, wide

SETS = {"basic": basic.NAMES, "wide": wide.NAMES}
_SET_OF = {name: set_name for set_name, names in SETS.items() for name in names}
BUILT_IN = (*SETS, *_SET_OF)


def expanded(features: Iterable[str]) -> tuple[str, ...]:
    """Spell sets out, and keep each feature once.

    >>> expanded(["rsi", "basic", "body"])[:3]
    ('rsi', 'return', 'body')
    """
    return tuple(dict.fromkeys(name for each in features for name in SETS.get(each, [each])))


def set_of(feature: str) -> str:
    """A user's own feature is a set by itself."""
    return _SET_OF.get(feature, feature)
