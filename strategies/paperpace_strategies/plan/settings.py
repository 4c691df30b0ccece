"""The `[experiment]` table and a `[strategy.NAME]` table."""

from typing import TYPE_CHECKING, Annotated, Any, Self

from pydantic import (
    AfterValidator,
    Field,
    JsonValue,
    create_model,
    field_validator,
    model_validator,
)

from paperpace_strategies.choices import one_of, unknown
from paperpace_strategies.features.scalers import SCALERS
from paperpace_strategies.features.spans import warmup_bars
from paperpace_strategies.models import MODELS
from paperpace_strategies.plan.table import Count, SettingsTable
from paperpace_strategies.policies import POLICIES
from paperpace_strategies.trading.rules import RULES
from paperpace_strategies.user_code.imports import NAME, name_of

Name = Annotated[str, Field(pattern=r"^[A-Za-z0-9][A-Za-z0-9_.-]{0,39}$")]

_OWNED: dict[str, Any] = {
    name: (field.annotation, field)
    for table in (*(m.Settings for m in MODELS.values()), *(p.Settings for p in POLICIES.values()))
    for name, field in table.model_fields.items()
}
if TYPE_CHECKING:
    _Learning = SettingsTable
else:
    _Learning = create_model("_Learning", __base__=SettingsTable, **_OWNED)


class SharedSettings(_Learning):
    """Set for the whole experiment, and open to each strategy to override.

    Users write one flat table, so this has the settings of every model and policy too.
    """

    rule: Annotated[str, AfterValidator(one_of("rule", RULES))] | None = None
    long_threshold: float = Field(default=0.55, ge=0, le=1)
    short_threshold: float = Field(default=0.45, ge=0, le=1)

    def check_thresholds(self) -> None:
        if self.short_threshold > self.long_threshold:
            raise ValueError(
                f"short_threshold ({self.short_threshold}) is above "
                f"long_threshold ({self.long_threshold}); swap them"
            )


class StrategySettings(SharedSettings):
    """A model, a policy, and whatever else differs from the experiment."""

    model: str = "logistic"
    arguments: dict[str, JsonValue] = Field(default_factory=dict)
    policy: Annotated[str, AfterValidator(one_of("policy", POLICIES))] = "online"
    features: tuple[str, ...] | None = Field(default=None, min_length=1)
    against: Name | None = None

    @field_validator("model", mode="before")
    @classmethod
    def _is_known(cls, model: object) -> object:
        if not isinstance(model, str | int | float | list | dict | None):
            return name_of(model)
        if isinstance(model, str) and model not in MODELS and not NAME.fullmatch(model):
            raise ValueError(f"{unknown('model', model, MODELS)}, or a plug-in as module:Class")
        return model


class ExperimentSettings(SharedSettings):
    """Adds what is held equal for all strategies: the warm-up, the scaling and the costs."""

    strategies: tuple[Name, ...] | None = Field(default=None, min_length=1)
    warmup_samples: Count = 320
    scaling: Annotated[str, AfterValidator(one_of("scaling", SCALERS))] = "fixed"
    cost_bps: float = Field(default=5.0, ge=0, le=200)
    fee_bps: float | None = Field(default=None, ge=0, le=200)
    allow_short: bool | None = None

    @field_validator("warmup_samples")
    @classmethod
    def _can_split(cls, samples: int) -> int:
        if samples < 2:
            raise ValueError("too short to split into a part to fit and one to test; use 2 or more")
        return samples

    @model_validator(mode="after")
    def _thresholds_in_order(self) -> Self:
        self.check_thresholds()
        return self

    @property
    def warmup_bars(self) -> int:
        return warmup_bars(self.warmup_samples)
