"""What the daemon knows right now. Streams write it and outputs read it."""

from collections.abc import Callable
from dataclasses import dataclass, field
from enum import StrEnum, auto
from pathlib import Path

from paperpace.health import ExchangeHealth
from paperpace.stream import Stream
from paperpace_strategies.evaluation.summary import LiveScore, Summary


class State(StrEnum):
    WARMING_UP = auto()
    CATCHING_UP = auto()
    LIVE = auto()
    STALLED = auto()
    FAILED = auto()


class StreamSummary(Summary):
    """What the journal holds of a stream."""

    exchange: str
    symbol: str
    timeframe: str
    revisions: int
    live: dict[str, LiveScore]

    @property
    def stream(self) -> Stream:
        return Stream(self.exchange, self.symbol, self.timeframe)


class Status(StreamSummary):
    """A stream's summary and health. It is frozen, so a reader never sees half an update."""

    state: State
    error: str | None
    publish_delay_seconds: float | None


@dataclass
class Board:
    """The newest status of every stream, and the health of the daemon's connections."""

    statuses: dict[Stream, Status] = field(default_factory=dict)
    exchanges: dict[str, ExchangeHealth] = field(default_factory=dict)
    broker_connected: bool | None = None
    journal_error: str | None = None
    url: str | None = None
    data_dir: Path | None = None
    listeners: list[Callable[[Status], None]] = field(default_factory=list)
    """Called on the event loop with each new status. They must not block."""

    def post(self, status: Status) -> None:
        self.statuses[status.stream] = status
        for listener in self.listeners:
            listener(status)
