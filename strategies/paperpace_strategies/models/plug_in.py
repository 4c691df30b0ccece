"""A user's classifier with River's `predict_proba_one` and `learn_one`."""

import hashlib
import inspect
import math
import sys
import traceback
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np

from paperpace_strategies.features.basic import FEATURES
from paperpace_strategies.features.samples import Floats, Samples
from paperpace_strategies.imports import USER_ERRORS, describe, new_plug_in
from paperpace_strategies.models.base import Learned, Model
from paperpace_strategies.plan.table import Tuning
from paperpace_strategies.state import State

_STATE_METHODS = ("save_state", "restore_state")
_NO_ROW = np.empty(0)


class PlugIn(Model):
    """Shows the classifier one sample at a time, for the next row gives away this row's label.

    Once it has raised or given no probability, it is never called again and forecasts are NaN.
    It is opaque unless it has `save_state` and `restore_state`.
    """

    settings = shape = ("arguments",)
    saved = ("_row", "_probability")
    rows_ahead = 1

    def __init__(self, name: str, arguments: Mapping[str, Any], tuning: Tuning) -> None:
        super().__init__(tuning)
        self.parameters = np.empty(0)
        self._name, self._arguments = name, arguments
        self._classifier: Any = None
        self._renew()
        self.opaque = not all(hasattr(self._classifier, method) for method in _STATE_METHODS)
        # The standing forecast is asked for again when its bar comes, if that is in another span.
        # A classifier must be called alike however bars are split, so the answer is kept.
        self._row, self._probability = _NO_ROW, math.nan

    def forecast(self, features: Floats) -> Floats:
        return np.array([self._forecast(row) for row in features])

    def test_then_train(self, samples: Samples) -> Learned:
        forecasts = np.empty(len(samples))
        for i, row in enumerate(samples.features):
            forecasts[i] = self._forecast(row)
            self._learn(row, samples.labels[i])
        return Learned(forecasts, np.arange(len(samples)), np.empty((len(samples), 0)))

    def step_through(self, samples: Samples, rate_scale: float) -> None:
        for row, label in zip(samples.features, samples.labels, strict=True):
            self._learn(row, label)

    def fit(self, samples: Samples) -> None:
        self._renew()
        self.step_through(samples, 1.0)

    def save(self, prefix: str = "") -> State:
        """If the classifier cannot be saved, `restore` refuses the result, and a replay is due."""
        state = super().save(prefix)
        with suppress(*USER_ERRORS):
            own = {
                f"{prefix}own.{k}": np.array(v) for k, v in self._classifier.save_state().items()
            }
            if not self.failure and not any(array.dtype.hasobject for array in own.values()):
                state |= own | {f"{prefix}source": np.array(_source(self._classifier.__module__))}
        return state

    def restore(self, state: State, prefix: str = "") -> None:
        start = f"{prefix}own."
        own = {k.removeprefix(start): v.copy() for k, v in state.items() if k.startswith(start)}
        try:
            if state[f"{prefix}source"] != _source(self._classifier.__module__):
                raise ValueError("its code has changed")
            self._classifier.restore_state(own)
        except USER_ERRORS as error:
            raise ValueError(f"cannot restore {self._name}: {describe(error)}") from None
        super().restore(state, prefix)

    def _renew(self) -> None:
        if not self.failure:
            try:
                self._classifier = new_plug_in(self._name, self._arguments)
            except ValueError as error:
                self.failure = str(error)

    def _forecast(self, row: Floats) -> float:
        if not self.failure and row.tobytes() != self._row.tobytes():
            with self._guard("predict_proba_one"):
                answer = self._classifier.predict_proba_one(_named(row))
                self._row, self._probability = row.copy(), _probability_of_up(answer)
        return math.nan if self.failure else self._probability

    def _learn(self, row: Floats, label: float) -> None:
        self._row = _NO_ROW
        if not self.failure:
            with self._guard("learn_one"):
                self._classifier.learn_one(_named(row), bool(label))

    @contextmanager
    def _guard(self, call: str) -> Iterator[None]:
        try:
            yield
        except USER_ERRORS as error:
            place = traceback.extract_tb(error.__traceback__)[-1]
            at = f" ({Path(place.filename).name}, line {place.lineno})"
            self.failure = f"{call}: {describe(error)}{'' if place.filename == __file__ else at}"


@cache
def _source(module: str) -> str:
    """A digest of a module's code."""
    return hashlib.sha256(inspect.getsource(sys.modules[module]).encode()).hexdigest()


def _named(row: Floats) -> dict[str, float]:
    return dict(zip(FEATURES, row.tolist(), strict=True))


def _probability_of_up(answer: object) -> float:
    """River leaves out a class that it has not seen, and gives {} before it has seen any."""
    if isinstance(answer, Mapping) and answer.keys() <= {False, True}:
        up = float(answer[True] if True in answer else 1 - answer.get(False, 0.5))
        if -1e-9 <= up <= 1 + 1e-9:
            return up
    raise ValueError(f"gave {answer!r:.80}, not {{False: 1 - p, True: p}} with p from 0 to 1")
