"""The settings that say how a strategy learns."""

from typing import Annotated, Literal

from pydantic import BaseModel, ConfigDict, Field, field_validator

_MOST = 1_000_000
Count = Annotated[int, Field(ge=1, le=_MOST)]
Factor = Annotated[float, Field(gt=0, le=1_000)]


class SettingsTable(BaseModel):
    """A table of settings: frozen, and refusing what it does not know."""

    model_config = ConfigDict(
        frozen=True, extra="forbid", allow_inf_nan=False, hide_input_in_errors=True
    )

    @field_validator("*", mode="before")
    @classmethod
    def _refuse_booleans(cls, value: object) -> object:
        if isinstance(value, bool):  # pydantic would read true as the number 1.
            raise ValueError("true and false have no meaning here")
        return value


class Tuning(SettingsTable):
    """Set for the whole experiment; a strategy may override any of it after the warm-up."""

    learning_rate: Factor = 0.02
    l2: float = Field(default=0.0005, ge=0)
    epochs: int = Field(default=6, ge=1, le=10_000)
    window: Count = 240
    retrain_every: Count = 32
    gate_ema_alpha: float = Field(default=0.05, gt=0, le=1)
    gate_multiplier: Factor = 1.10
    gate_batch: Count = 32
    gate_rate_scale: Factor = 0.25
    gate_cooldown: int = Field(default=32, ge=0, le=_MOST)
    adwin_delta: float = Field(default=0.002, gt=0, lt=1)
    ddm_threshold: Factor = 3.0
    ddm_warm_start: Count = 30
    prior_variance: float = Field(default=0.002, gt=0, le=100)
    process_noise: float = Field(default=3e-8, ge=0, le=1)
    outlier_damping: float = Field(default=1.0, ge=0, le=1_000)
    hidden_units: int = Field(default=2, ge=1, le=50)
    activation: Literal["tanh", "relu", "sigmoid"] = "tanh"
    seed: int = Field(default=0, ge=0)
    weight_decay: float = Field(default=4.0, ge=0, le=_MOST)
    lm_epochs: int = Field(default=5, ge=1, le=10_000)
