"""The changes in a stream that a person would want to hear of."""

from collections import deque
from collections.abc import Iterable, Iterator, Mapping
from enum import StrEnum, auto

from paperpace.clock import Clock
from paperpace.status import State, Status
from paperpace.stream import Stream
from paperpace.views.wording import POSITIONS, failure
from paperpace_strategies.evaluation.summary import Result
from paperpace_strategies.trading.facts import Fill

MOST_WAITING = 20_000
FRESH_SECONDS = 60


class EventKind(StrEnum):
    CONCLUSION = auto()
    VERDICT = auto()
    POSITION = auto()
    GATE = auto()
    FILL = auto()
    STRATEGY_FAILED = auto()
    STALLED = auto()
    RECOVERED = auto()
    FAILED = auto()


class Event(Result):
    kind: EventKind
    exchange: str
    symbol: str
    timeframe: str
    last_bar: int | None
    strategy: str | None
    before: str | int
    after: str | int
    message: str

    @property
    def stream(self) -> Stream:
        return Stream(self.exchange, self.symbol, self.timeframe)


class FillEvent(Event):
    time: int
    price: float
    bid: float
    ask: float
    fee_bps: float


class Events:
    """Finds events between successive statuses, and holds them while they are still news."""

    def __init__(self, statuses: Mapping[Stream, Status], clock: Clock) -> None:
        self._previous, self._clock = dict(statuses), clock
        self._stalled: set[Stream] = set()  # Said to be stalled, and not yet to have recovered.
        self._waiting: deque[tuple[float, Event]] = deque(maxlen=MOST_WAITING)

    def __len__(self) -> int:
        return len(self._waiting)

    def see(self, status: Status) -> None:
        before = self._previous.get(status.stream, status)
        self._previous[status.stream] = status
        self._add(_strategy_failures(before, status))
        if before.state is not status.state:
            self._add(self._health_changes(before, status))
        elif status.state is State.LIVE:
            self._add(_conclusion_changes(before, status))
            self._add(_strategy_changes(before, status))

    def see_fill(self, stream: Stream, fill: Fill) -> None:
        side = "bought" if fill.after > fill.before else "sold"
        text = (
            f"{fill.strategy} {side} at {fill.price:.10g} on paper, and is {POSITIONS[fill.after]}"
        )
        event = _event(
            EventKind.FILL, self._previous[stream], fill.strategy, fill.before, fill.after, text
        )
        self._add([FillEvent(**vars(event) | fill._asdict(), price=fill.price)])

    def forget(self, stream: Stream) -> None:
        self._previous.pop(stream, None)
        self._stalled.discard(stream)

    def take(self, count: int) -> Iterator[Event]:
        """Up to so many of the oldest, less those that are stale when their turn comes."""
        for _ in range(count):
            expiry, event = self._waiting.popleft()
            if self._clock.monotonic() < expiry:
                yield event

    def _add(self, events: Iterable[Event]) -> None:
        expiry = self._clock.monotonic() + FRESH_SECONDS
        self._waiting.extend((expiry, event) for event in events)

    def _health_changes(self, before: Status, after: Status) -> Iterator[Event]:
        stream, cause = after.stream, f": {after.error}" if after.error else ""
        if after.state is State.STALLED and stream not in self._stalled:
            self._stalled.add(stream)
            yield _event(
                EventKind.STALLED, after, None, before.state, after.state, f"stalled{cause}"
            )
        elif after.state is State.LIVE and stream in self._stalled:
            self._stalled.remove(stream)
            yield _event(EventKind.RECOVERED, after, None, State.STALLED, after.state, "recovered")
        elif after.state is State.FAILED:
            yield _event(EventKind.FAILED, after, None, before.state, after.state, f"failed{cause}")


def _strategy_failures(before: Status, after: Status) -> Iterator[Event]:
    for name, new in after.strategies.items():
        if new.error and not (name in before.strategies and before.strategies[name].error):
            yield _event(
                EventKind.STRATEGY_FAILED, after, name, "working", "failed", failure(name, new)
            )


def _conclusion_changes(before: Status, after: Status) -> Iterator[Event]:
    if (after.answer, after.winner) != (before.answer, before.winner):
        winner, text = after.winner, after.conclusion
        yield _event(EventKind.CONCLUSION, after, winner, before.answer, after.answer, text)


def _strategy_changes(before: Status, after: Status) -> Iterator[Event]:
    for name, new in after.strategies.items():
        old = before.strategies.get(name, new)
        if new.verdict is not old.verdict:
            text = f"{name} went from {old.verdict} to {new.verdict}"
            yield _event(EventKind.VERDICT, after, name, old.verdict, new.verdict, text)
        if new.gate and new.updates > old.updates:
            text = f"{name} opened its gate and updated"
            yield _event(EventKind.GATE, after, name, old.updates, new.updates, text)
        if new.position != old.position:
            text = f"{name} went from {POSITIONS[old.position]} to {POSITIONS[new.position]}"
            yield _event(EventKind.POSITION, after, name, old.position, new.position, text)


def _event(
    kind: EventKind,
    status: Status,
    strategy: str | None,
    before: str | int,
    after: str | int,
    text: str,
) -> Event:
    return Event(
        kind=kind,
        **status.stream._asdict(),
        last_bar=status.last_bar,
        strategy=strategy,
        before=before,
        after=after,
        message=f"{status.stream}: {text}",
    )
