"""Users' own features: a function of the last closed bars, or a column of their file."""

import math
from typing import Any, Self

import numpy as np
from pydantic import Field, ValidationInfo, field_validator, model_validator

from paperpace_strategies.features.bars import BAR, VALUES
from paperpace_strategies.features.base import FeatureSet, Inputs
from paperpace_strategies.features.samples import Floats
from paperpace_strategies.features.scalers import RunningScaler
from paperpace_strategies.plan.table import SettingsTable
from paperpace_strategies.user_code.fingerprint import fingerprint
from paperpace_strategies.user_code.guard import Guard
from paperpace_strategies.user_code.imports import NAME, find, name_of

_RECORD = np.dtype((np.record, BAR))
_LARGEST = 1e100  # The sum of the squares of larger values could overflow.


class FeatureSettings(SettingsTable):
    """A `[feature.NAME]` table."""

    function: str | None = None
    lookback: int = Field(default=1, ge=1, le=10_000)
    column: str | None = Field(default=None, min_length=1)
    fingerprint: str | None = Field(default=None, validate_default=True)
    """Of the function's code. It is filled in, and is part of the recipe."""

    @field_validator("function", mode="before")
    @classmethod
    def _can_be_called(cls, function: object, info: ValidationInfo) -> object:
        if callable(function):
            return name_of(function)
        if not isinstance(function, str) or info.mode == "json":  # A stored plan imports nothing.
            return function
        if not NAME.fullmatch(function):
            raise ValueError('name the function as module:function, as in "mine:rsi"')
        if not callable(find(function)):
            raise ValueError(f"cannot use {function}: it is not a function")
        return function

    @field_validator("fingerprint")
    @classmethod
    def _is_current(cls, stored: str | None, info: ValidationInfo) -> str | None:
        function = info.data.get("function")
        return fingerprint(function) if function and info.mode != "json" else stored

    @model_validator(mode="after")
    def _is_one_kind(self) -> Self:
        if (self.function is None) == (self.column is None):
            raise ValueError('give either a function, as in "mine:rsi", or a column')
        if self.column and self.lookback > 1:
            raise ValueError("a column has no lookback; that is for a function")
        return self


class ClosedBars(np.ndarray[Any, Any]):
    """A record array, with `bars.close` for `bars["close"]`. numpy's own is much slower."""

    def __getitem__(self, key: Any) -> Any:
        return np.asarray(self)[key] if isinstance(key, str) else super().__getitem__(key)

    def __getattr__(self, name: str) -> Any:
        if name not in ("time", *VALUES):
            raise AttributeError(f"bars have no {name}; they have time, {', '.join(VALUES)}")
        return self[name]


class OwnFeature(FeatureSet):
    """It is 0, the mean, until its first value. After that, a missing value is a failure."""

    saved = (*FeatureSet.saved, "_begun")

    def __init__(self, name: str, settings: FeatureSettings, guard: Guard) -> None:
        super().__init__([name], RunningScaler([name]))
        self._settings, self._guard, self.lookback = settings, guard, settings.lookback
        self.columns, self._begun = (settings.column,) if settings.column else (), False

    @property
    def failure(self) -> str | None:
        return self._guard.failure and f"the feature {self.names[0]} failed: {self._guard.failure}"

    def _compute(self, inputs: Inputs, first: int) -> Floats:
        values = np.full(len(inputs.bars), np.nan)
        fill = self._read if self._settings.column else self._call
        self._guard.run(lambda: fill(inputs, first, values))
        return values[first:, None].copy()

    def _scale(self, rows: Floats) -> Floats:
        known, scaled = np.flatnonzero(~np.isnan(rows)), np.zeros_like(rows)
        scaled[known] = super()._scale(rows[known])
        self._begun |= bool(len(known))
        if self.failure:
            self.lost += len(rows) - (int(known[-1]) + 1 if len(known) else 0)
        return scaled

    def _call(self, inputs: Inputs, first: int, values: Floats) -> None:
        name, size, call = str(self._settings.function), self.lookback, self._guard.call
        function, memory, width = call(name, find, name), inputs.bars.tobytes(), BAR.itemsize
        for end in range(max(first + 1, size), len(values) + 1):
            # A copy, for a view would let the function reach later bars through its `base`.
            window = memory[(end - size) * width : end * width]
            value = float(call(name, function, ClosedBars(size, _RECORD, window)))
            if not abs(value) < _LARGEST:
                raise ValueError(_refusal(value, inputs.bars["time"][end - 1]))
            values[end - 1] = value

    def _read(self, inputs: Inputs, first: int, values: Floats) -> None:
        name = str(self._settings.column)
        column = self._guard.call(f"the column {name}", inputs.columns.__getitem__, name)[first:]
        begun = self._begun | np.logical_or.accumulate(~np.isnan(column))
        faults = np.flatnonzero(begun & ~(abs(column) < _LARGEST))
        count = faults[0] if len(faults) else len(column)
        values[first : first + count] = column[:count]
        if len(faults):
            raise ValueError(_refusal(column[count], inputs.bars["time"][first + count]))


def _refusal(value: float, time: int) -> str:
    what = "no number" if math.isnan(value) else value
    return f"it gave {what} for the bar at {np.datetime64(int(time) // 1000, 's')}Z"
