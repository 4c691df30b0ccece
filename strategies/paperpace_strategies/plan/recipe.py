"""All that a strategy's forecasts depend on. Equal recipes give equal forecasts."""

from functools import cached_property
from typing import Any, Self

from pydantic import BaseModel, ConfigDict, Field, ValidationError, ValidationInfo, field_validator

from paperpace_strategies.features.basic import NAMES
from paperpace_strategies.features.own import FeatureSettings
from paperpace_strategies.models import model_class
from paperpace_strategies.plan.table import SettingsTable
from paperpace_strategies.policies import POLICIES
from paperpace_strategies.user_code.secrets import concealed

METHOD_VERSION = 1
"""Raise it when the same bars and settings would give other forecasts than before."""


class Sampling(SettingsTable):
    """Strategies that agree on this can share their samples."""

    warmup_samples: int
    scaling: str


class Recipe(BaseModel):
    """A stored recipe that lacks a setting has its default, so a new setting changes no record."""

    model_config = ConfigDict(frozen=True, extra="forbid", defer_build=True)

    method: int = METHOD_VERSION
    model: str
    policy: str
    samples: Sampling
    features: tuple[str, ...] = NAMES
    own_features: dict[str, FeatureSettings] = Field(default_factory=dict)
    warm_up: dict[str, Any]
    """The model's settings in the warm-up."""
    updates: dict[str, Any] | None = None
    """The model's and the policy's settings after it, unless it never updates."""

    @classmethod
    def parse(cls, text: str) -> Self | None:
        """None for what this version could not have written. It imports nothing."""
        try:
            return cls.model_validate_json(text)
        except (ValidationError, KeyError):
            return None

    @cached_property
    def text(self) -> str:
        """As JSON, with no argument that could be a secret."""
        return self.model_dump_json()

    def frozen(self) -> Self:
        """The same, with no updates after the warm-up."""
        fields = {name: getattr(self, name) for name in type(self).model_fields}
        return self.model_validate(fields | {"policy": "fixed", "updates": None})

    def __hash__(self) -> int:
        return hash(self.text)

    @field_validator("warm_up", "updates")
    @classmethod
    def _filled_in(cls, given: dict[str, Any] | None, info: ValidationInfo) -> Any:
        if given is None:
            return None
        owners = [model_class(info.data["model"]).Settings]
        if info.field_name == "updates":
            owners.append(POLICIES[info.data["policy"]].Settings)
        filled = {name: value for owner in owners for name, value in owner()} | given
        if "arguments" in filled:
            filled["arguments"] = dict(sorted(concealed(filled["arguments"]).items()))
        return filled
