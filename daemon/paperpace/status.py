"""What the daemon knows right now. Streams write it and outputs read it."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from enum import StrEnum, auto
from pathlib import Path

from pydantic import ConfigDict, computed_field

from paperpace.health import ErrorKind, ExchangeHealth
from paperpace.stream import Stream
from paperpace_strategies.evaluation.summary import LiveScore, Summary
from paperpace_strategies.plan.plan import Plan
from paperpace_strategies.trading.facts import Fill
from paperpace_strategies.trading.forward import ForwardAccounts, ForwardScore


class State(StrEnum):
    WARMING_UP = auto()
    CATCHING_UP = auto()
    LIVE = auto()
    STALLED = auto()
    FAILED = auto()


class Condition(StrEnum):
    """A stream's state, and whatever is wrong that the state leaves out. The worst comes first."""

    FAILED = auto()
    STALLED = auto()
    RETRYING = auto()
    LATE = auto()
    STRATEGY_FAILED = auto()
    CATCHING_UP = auto()
    WARMING_UP = auto()
    LIVE = auto()


class LiveResult(ForwardScore, LiveScore):
    """A strategy since it went live: the score of its live forecasts, and its forward account."""

    model_config = ConfigDict(from_attributes=True)  # A bare score is one that has not traded.


def live_results(
    scores: Mapping[str, LiveScore], accounts: ForwardAccounts
) -> dict[str, LiveResult]:
    forward = accounts.scores()
    return {name: LiveResult(**vars(own), **vars(forward[name])) for name, own in scores.items()}


class StreamSummary(Summary):
    """What the journal holds of a stream."""

    exchange: str
    symbol: str
    timeframe: str
    revisions: int
    live: dict[str, LiveResult]

    @property
    def stream(self) -> Stream:
        return Stream(self.exchange, self.symbol, self.timeframe)


class Status(StreamSummary):
    """A stream's summary and health. It is frozen, so a reader never sees half an update."""

    model_config = ConfigDict(extra="ignore")  # Its own JSON holds the computed `condition`.

    state: State
    error: str | None
    publish_delay_seconds: float | None
    error_kind: ErrorKind | None = None
    """Set if the exchange does not answer at all, as opposed to answering with something wrong."""
    error_since: int | None = None
    """In Unix milliseconds."""
    overdue: bool = False
    """Whether the next bar should have come by now."""

    @property
    def is_current(self) -> bool:
        return self.state is State.LIVE and not self.overdue and not self.error

    @computed_field  # type: ignore[prop-decorator]
    @property
    def condition(self) -> Condition:
        if self.state in (State.FAILED, State.STALLED):
            return Condition(self.state)
        if self.error:
            return Condition.RETRYING
        if self.overdue and self.state is State.LIVE:
            return Condition.LATE
        if any(strategy.error for strategy in self.strategies.values()):
            return Condition.STRATEGY_FAILED
        return Condition(self.state)


@dataclass
class Board:
    """The newest status of every stream, and the health of the daemon's connections."""

    statuses: dict[Stream, Status] = field(default_factory=dict)
    exchanges: dict[str, ExchangeHealth] = field(default_factory=dict)
    broker_connected: bool | None = None
    journal_error: str | None = None
    url: str | None = None
    data_dir: Path | None = None
    plan: Plan | None = None
    """The user's own, which names the only code that a reader of the journal may run."""
    made_up: bool = False
    """Whether the prices are the demo's synthetic ones."""

    # Listeners are called on the event loop, and must not block.
    listeners: list[Callable[[Status], None]] = field(default_factory=list)
    """Given each new status. That is also how they learn of a stream that a reload added."""
    fill_listeners: list[Callable[[Stream, Fill], None]] = field(default_factory=list)
    """Given each fill once, when it is on the disk and the stream's status shows it."""
    removal_listeners: list[Callable[[Stream], None]] = field(default_factory=list)
    """Given a stream that a reload removed, when it has left `statuses`."""

    def post(self, status: Status) -> None:
        self.statuses[status.stream] = status
        for listener in self.listeners:
            listener(status)

    def post_fill(self, stream: Stream, fill: Fill) -> None:
        for listener in self.fill_listeners:
            listener(stream, fill)

    def remove(self, stream: Stream) -> None:
        del self.statuses[stream]
        for listener in self.removal_listeners:
            listener(stream)
