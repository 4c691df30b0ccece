"""What is still to be published. It is bounded, so a slow broker costs neither time nor memory."""

import asyncio
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import NamedTuple

from paperpace.clock import Clock
from paperpace.config.mqtt import MqttSettings
from paperpace.outputs.mqtt.events import Events
from paperpace.outputs.mqtt.home_assistant import discovery
from paperpace.outputs.mqtt.topics import Topics
from paperpace.status import Board, Status
from paperpace.stream import Stream
from paperpace_strategies.trading.facts import Fill


class Publication(NamedTuple):
    topic: str
    payload: str
    retain: bool = True


class Outbox:
    """Holds each stream's newest status, the fresh events, and the streams that have gone."""

    def __init__(
        self, settings: MqttSettings, board: Board, clock: Clock, removed: Iterable[Stream]
    ) -> None:
        self.topics = Topics(settings.prefix)
        self.has_news = asyncio.Event()
        self.removed = set(removed)
        self._board, self._home_assistant = board, settings.home_assistant
        self._statuses: dict[Stream, Status] = {}
        self._line_ups: dict[Stream, list[str]] = {}  # As Home Assistant was last told of them.
        self._events = Events(board.statuses, clock)

    @contextmanager
    def listening(self) -> Iterator[None]:
        board = self._board
        board.listeners.append(self._add_status)
        board.fill_listeners.append(self._add_fill)
        board.removal_listeners.append(self._remove)
        try:
            yield
        finally:
            board.listeners.remove(self._add_status)
            board.fill_listeners.remove(self._add_fill)
            board.removal_listeners.remove(self._remove)

    def start_again(self) -> None:
        """A restarted broker may have lost all that it retained."""
        self._statuses, self._line_ups = dict(self._board.statuses), {}

    def clearings(self, stream: Stream) -> Iterator[Publication]:
        """An empty payload ends a retained one, which would say `live` for ever."""
        if self._home_assistant:
            yield Publication(self.topics.discovery(stream), "")
        yield Publication(self.topics.status(stream), "")

    def take_statuses(self) -> Iterator[Publication]:
        for stream in list(self._statuses):
            if not (status := self._statuses.pop(stream, None)):
                continue
            if self._home_assistant and self._line_ups.get(stream) != list(status.asked):
                self._line_ups[stream] = list(status.asked)
                yield Publication(self.topics.discovery(stream), discovery(status, self.topics))
            yield Publication(self.topics.status(stream), status.model_dump_json())

    def take_events(self) -> Iterator[Publication]:
        """Those that are waiting now, whose statuses are therefore waiting too."""
        return (
            Publication(self.topics.event(e.stream, e.kind), e.model_dump_json(), retain=False)
            for e in self._events.take(len(self._events))
        )

    def _add_status(self, status: Status) -> None:
        self._statuses[status.stream] = status
        self.removed.discard(status.stream)
        self._events.see(status)
        self.has_news.set()

    def _add_fill(self, stream: Stream, fill: Fill) -> None:
        self._events.see_fill(stream, fill)
        self.has_news.set()

    def _remove(self, stream: Stream) -> None:
        self._statuses.pop(stream, None)
        self._line_ups.pop(stream, None)
        self._events.forget(stream)
        self.removed.add(stream)
        self.has_news.set()
