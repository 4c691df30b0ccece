"""The note that a daemon leaves in its journal, so that `paperpace status` can find it."""

from collections.abc import Mapping
from typing import Self

from pydantic import BaseModel, ValidationError

from paperpace.stream import Stream

_KEY = "last_start"


class LastStart(BaseModel):
    url: str | None
    streams: list[Stream]

    @classmethod
    def among(cls, notes: Mapping[str, str]) -> Self | None:
        try:
            return cls.model_validate_json(notes.get(_KEY, ""))
        except ValidationError:
            return None

    @property
    def note(self) -> tuple[str, str]:
        return _KEY, self.model_dump_json()
