"""A user's classifier as a model: making it, and saving its state if it allows that."""

import inspect
from collections.abc import Sequence
from contextlib import suppress
from copy import deepcopy
from typing import Any, ClassVar

import numpy as np
from pydantic import Field, JsonValue

from paperpace_strategies.models.base import Model, Needs
from paperpace_strategies.plan.table import SettingsTable
from paperpace_strategies.state import State
from paperpace_strategies.user_code.fingerprint import module_digest
from paperpace_strategies.user_code.guard import USER_ERRORS, Guard
from paperpace_strategies.user_code.imports import find

_STATE_METHODS = ("save_state", "restore_state")
_SEEDS = ("seed", "random_state")


class PlugInSettings(SettingsTable):
    arguments: dict[str, JsonValue] = Field(default_factory=dict)


class PlugIn(Model[PlugInSettings]):
    """Once the classifier has failed, it is never called again, and forecasts are NaN.

    It is opaque unless it has `save_state` and `restore_state`.
    """

    Settings = PlugInSettings
    shape = ("arguments",)
    saved: ClassVar[tuple[str, ...]] = ()

    def __init__(
        self, name: str, settings: PlugInSettings, features: Sequence[str], guard: Guard
    ) -> None:
        self._name, self._guard = name, guard
        self._classifier: Any = None
        super().__init__(settings, features)
        self.opaque = not all(hasattr(self._classifier, method) for method in _STATE_METHODS)

    def check(self, needs: Needs) -> None:
        if needs.slower_steps:
            raise ValueError(
                "cannot be gated: the gate steps at a reduced rate, and a plug-in has no rate to "
                "reduce; use adwin or ddm"
            )

    def forget(self) -> None:
        self.parameters = np.empty(0)
        self._guard.run(self._make)

    def save(self, prefix: str = "") -> State:
        """If the classifier cannot be saved, `restore` refuses the result, and a replay is due."""
        state = super().save(prefix)

        def add_own() -> None:
            with suppress(*USER_ERRORS):
                given = self._guard.call("save_state", self._classifier.save_state)
                own = {f"{prefix}own.{key}": np.array(value) for key, value in given.items()}
                if not any(array.dtype.hasobject for array in own.values()):
                    state.update(
                        own | {f"{prefix}source": np.array(module_digest(self._classifier))}
                    )

        self._guard.run(add_own)
        return state

    def restore(self, state: State, prefix: str = "") -> None:
        start = f"{prefix}own."
        own = {k.removeprefix(start): v.copy() for k, v in state.items() if k.startswith(start)}
        guard = self._guard
        if not guard.failure and state.get(f"{prefix}source") != module_digest(self._classifier):
            raise ValueError(f"cannot restore {self._name}: its code has changed")
        guard.run(lambda: guard.call("restore_state", self._classifier.restore_state, own))
        if guard.failure:
            raise ValueError(f"cannot restore {self._name}: {guard.failure}")
        super().restore(state, prefix)

    def _make(self) -> None:
        self._classifier = self._guard.call(f"making {self._name}", self._new_classifier)

    def _new_classifier(self) -> Any:
        """Whatever takes a seed gets 0 unless it is given another. An instance is copied."""
        found, arguments = find(self._name), deepcopy(self.settings.arguments)
        if not isinstance(found, type):
            if arguments:
                raise TypeError("it is not a class, so it takes no arguments")
            return _seeded(deepcopy(found))
        takes = inspect.signature(found.__init__).parameters  # type: ignore[misc]
        return found(**{seed: 0 for seed in _SEEDS if seed in takes} | arguments)


def _seeded(instance: Any) -> Any:
    """A pipeline's steps name their seeds as in `forest__random_state`."""
    if hasattr(instance, "get_params"):
        unset = (name for name, value in instance.get_params().items() if value is None)
        instance.set_params(**{name: 0 for name in unset if name.endswith("random_state")})
    return instance
