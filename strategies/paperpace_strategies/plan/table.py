"""What every table of settings has in common."""

from typing import Annotated, Self, get_args

from pydantic import BaseModel, ConfigDict, Field, ValidationInfo, field_validator

Count = Annotated[int, Field(ge=1, le=1_000_000)]
Factor = Annotated[float, Field(gt=0, le=1_000)]


class SettingsTable(BaseModel):
    """Frozen, and refusing what it does not know."""

    model_config = ConfigDict(
        frozen=True,
        extra="forbid",
        allow_inf_nan=False,
        hide_input_in_errors=True,
        defer_build=True,
    )

    @classmethod
    def part_of(cls, table: BaseModel) -> Self:
        """Take its own settings from a larger table."""
        return cls(**{name: getattr(table, name) for name in cls.model_fields})

    @field_validator("*", mode="before")
    @classmethod
    def _refuse_booleans(cls, value: object, info: ValidationInfo) -> object:
        if isinstance(value, bool):  # pydantic would read true as the number 1.
            wanted = cls.model_fields[str(info.field_name)].annotation
            if bool not in (wanted, *get_args(wanted)):
                raise ValueError("true and false have no meaning here")
        return value
