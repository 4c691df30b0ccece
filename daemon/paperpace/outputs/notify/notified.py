"""What has been told, and what is still to be delivered. It is kept, so a restart repeats nothing.

It has a file of its own, because a journal that cannot be written is one of the things to tell.
"""

import asyncio
from pathlib import Path
from typing import NamedTuple

import structlog
from pydantic import BaseModel, ValidationError

from paperpace.clock import Clock
from paperpace.errors import InputError
from paperpace.files import Destination
from paperpace.logs import Reminders
from paperpace.outputs.notify.services import Message
from paperpace_strategies.evaluation.summary import Answer

log = structlog.get_logger(__name__)

FILE_NAME = "notified.json"


class Stall(BaseModel):
    """The streams of one exchange that were said to be stalled."""

    last_bars: dict[str, int | None] = {}
    told_at: float = 0
    newest_close: int = 0
    """Of any of the exchange's streams, at that time."""


class Gist(NamedTuple):
    """What must differ for a conclusion to be a new one."""

    answer: Answer
    winner: str | None


class Gists(BaseModel):
    told: Gist
    latest: Gist
    latest_since: int
    """The number of scored bars when `latest` was first seen."""


class Undelivered(NamedTuple):
    message: Message
    made_at: float


class Notified(BaseModel):
    """Times are Unix seconds, and streams go by their names."""

    journal_failing: bool = False
    stalls: dict[str, Stall] = {}
    failures: dict[str, set[str]] = {}
    """For each stream, its failed strategies, and "" for the stream itself."""
    conclusions: dict[str, Gists] = {}
    digest_at: float | None = None
    undelivered: dict[str, list[Undelivered]] = {}
    """By the name of the service."""


class NotifiedFile:
    """Messages go out even if it cannot be read or written. At worst, one is then repeated."""

    def __init__(self, folder: Path, clock: Clock) -> None:
        self._path = folder / FILE_NAME
        self._reminders = Reminders(clock)
        self._turn = asyncio.Lock()
        self.notified = self._read()
        self._saved = self.notified.model_dump_json()

    async def save(self) -> None:
        async with self._turn:
            if (text := self.notified.model_dump_json()) == self._saved:
                return
            try:
                await asyncio.to_thread(self._write, text)
                self._saved = text
            except InputError as error:
                if self._reminders.due("write"):
                    log.warning(f"{error}; a restart may repeat a notification")

    def _read(self) -> Notified:
        try:
            return Notified.model_validate_json(self._path.read_bytes())
        except FileNotFoundError:
            return Notified()
        except (OSError, ValidationError):
            log.warning(f"{self._path} cannot be read, so a notification may be repeated")
            return Notified()

    def _write(self, text: str) -> None:
        with Destination(self._path, force=True).writing() as file:
            file.write(text.encode())
