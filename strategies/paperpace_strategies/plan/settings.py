"""The settings of an experiment and of a strategy."""

import re
from collections.abc import Set
from typing import Annotated, Self

from pydantic import (
    AfterValidator,
    Field,
    JsonValue,
    field_validator,
    model_validator,
)

from paperpace_strategies.choices import one_of, unknown
from paperpace_strategies.features.basic import FEATURE_COUNT, LOOKBACK
from paperpace_strategies.features.scalers import SCALERS
from paperpace_strategies.imports import check_river, new_plug_in
from paperpace_strategies.models import MODELS, model_class
from paperpace_strategies.plan.table import Count, Tuning
from paperpace_strategies.policies import POLICIES
from paperpace_strategies.policies.drift import Drift

_PLUG_IN = re.compile(r"[^\W\d][\w.]*:[^\W\d]\w*")
_LARGEST_JACOBIAN = 50_000_000

StrategyName = Annotated[str, Field(pattern=r"^[A-Za-z0-9][A-Za-z0-9_.-]{0,39}$")]


class StrategySettings(Tuning):
    """A model, a policy, and whatever tuning differs from the experiment's."""

    model: str = "logistic"
    arguments: dict[str, JsonValue] = Field(default_factory=dict)
    policy: Annotated[str, AfterValidator(one_of("policy", POLICIES))] = "online"

    @field_validator("model")
    @classmethod
    def _is_known(cls, model: str) -> str:
        if model not in MODELS and not _PLUG_IN.fullmatch(model):
            raise ValueError(f"{unknown('model', model, MODELS)}, or a plug-in as module:Class")
        return model

    def check(self, own: Set[str]) -> None:
        """Raise ValueError if these settings make no sense, or cannot run here.

        They are all filled in, and `own` names those that the strategy's table gave.
        """
        reads = model_class(self.model).settings
        of_policies = {name for policy in POLICIES.values() for name in policy.settings}
        if unread := sorted(own - {"model", "policy", *reads, *of_policies}):
            raise ValueError(
                f"sets {unread[0]}, which {self.model} does not read; it reads {', '.join(reads)}"
            )
        if self.model not in MODELS and self.policy == "gated":
            raise ValueError(
                "cannot be gated: the gate steps at a reduced rate, and a plug-in has no rate to "
                "reduce; use adwin or ddm"
            )
        weights = (FEATURE_COUNT + 2) * self.hidden_units
        refits = self.model == "mlp" and "window" in POLICIES[self.policy].settings
        if refits and weights * self.window > _LARGEST_JACOBIAN:
            raise ValueError("is too large: keep hidden_units times window to 5,000,000")
        if issubclass(POLICIES[self.policy], Drift):
            check_river()
        if self.model not in MODELS:
            new_plug_in(self.model, self.arguments)


class ExperimentSettings(Tuning):
    """Adds what is held equal for all strategies: warm-up, scaling, trading rule and costs."""

    strategies: tuple[StrategyName, ...] | None = Field(default=None, min_length=1)
    warmup_samples: Count = 320
    scaling: Annotated[str, AfterValidator(one_of("scaling", SCALERS))] = "fixed"
    long_threshold: float = Field(default=0.55, ge=0, le=1)
    short_threshold: float = Field(default=0.45, ge=0, le=1)
    cost_bps: float = Field(default=5.0, ge=0, le=100)

    @field_validator("warmup_samples")
    @classmethod
    def _can_split(cls, samples: int) -> int:
        if samples < 2:
            raise ValueError("too short to split into a part to fit and one to test; use 2 or more")
        return samples

    @model_validator(mode="after")
    def _thresholds_in_order(self) -> Self:
        if self.short_threshold > self.long_threshold:
            raise ValueError(
                f"short_threshold ({self.short_threshold}) is above "
                f"long_threshold ({self.long_threshold}); swap them"
            )
        return self

    @property
    def warmup_bars(self) -> int:
        """The first sample needs its features' bars, and the last its label's."""
        return LOOKBACK + self.warmup_samples + 1
