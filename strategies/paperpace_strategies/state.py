"""Saving and restoring what changes from bar to bar, as named arrays."""

from typing import Any, ClassVar, TypeAlias

import numpy as np
from numpy.typing import NDArray

State: TypeAlias = dict[str, NDArray[Any]]


class Stateful:
    """Restoring a state into an object built from the same settings makes the two alike."""

    saved: ClassVar[tuple[str, ...]] = ()
    """The attributes that change: arrays, numbers, text, `Stateful` parts or a dict of parts."""

    def save(self, prefix: str = "") -> State:
        state: State = {}
        for name in self.saved:
            key, value = prefix + name.lstrip("_"), getattr(self, name)
            if isinstance(value, Stateful | dict):
                for start, part in _parts(key, value).items():
                    state |= part.save(start)
            else:
                state[key] = np.array(value)
        return state

    def restore(self, state: State, prefix: str = "") -> None:
        """Raises ValueError if the state is not one of this kind of object."""
        for name in self.saved:
            key, value = prefix + name.lstrip("_"), getattr(self, name)
            if isinstance(value, Stateful | dict):
                for start, part in _parts(key, value).items():
                    part.restore(state, start)
            elif key not in state or not np.can_cast(state[key].dtype, _kind(value), "no"):
                raise ValueError(f"the state has no usable {key}")
            else:
                array = state[key]
                setattr(self, name, array.copy() if isinstance(value, np.ndarray) else array.item())


def _parts(key: str, value: Stateful | dict[str, Stateful]) -> dict[str, Stateful]:
    if isinstance(value, Stateful):
        return {f"{key}.": value}
    return {f"{key}/{name}/": part for name, part in value.items()}


def _kind(value: object) -> np.dtype[Any]:
    return np.dtype(str) if isinstance(value, str) else np.asarray(value).dtype
