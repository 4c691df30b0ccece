"""Staying connected to the broker, and sending it what the outbox holds."""

import asyncio
from collections.abc import AsyncIterator, Iterable, Iterator
from contextlib import asynccontextmanager

import aiomqtt
import structlog

from paperpace.backoff import Backoff
from paperpace.clock import Clock
from paperpace.config.mqtt import Broker, MqttSettings
from paperpace.logs import Reminders
from paperpace.outputs.mqtt.client import FAILURES, connected, new_identifier, tls_context
from paperpace.outputs.mqtt.outbox import Outbox, Publication
from paperpace.status import Board
from paperpace.stream import Stream

log = structlog.get_logger(__name__)

_GOODBYE_SECONDS = 1.5
_STABLE_SECONDS = 5
_IN_FLIGHT = 20


class Publisher:
    def __init__(
        self,
        broker: Broker,
        settings: MqttSettings,
        board: Board,
        clock: Clock,
        dropped: Iterable[Stream] = (),
    ) -> None:
        """What the broker retains of the `dropped` streams is cleared."""
        self._broker, self._board, self._clock = broker, board, clock
        self._outbox = Outbox(settings, board, clock, dropped)
        self._availability = self._outbox.topics.availability
        self._tls = tls_context(settings.ca_file) if broker.tls else None
        self._log = log.bind(broker=f"{broker.host}:{broker.port}")
        self._identifier = new_identifier()
        self._shown_online = self._leaving = False

    @asynccontextmanager
    async def running(self) -> AsyncIterator[None]:
        """Publish in the background, and say `offline` on the way out."""
        self._board.broker_connected = False
        task = asyncio.create_task(self._stay_connected(), name="mqtt")
        try:
            with self._outbox.listening():
                yield
        finally:
            self._leaving = True
            self._outbox.has_news.set()
            if self._board.broker_connected:
                await asyncio.wait([task], timeout=_GOODBYE_SECONDS)
            task.cancel()
            await asyncio.wait([task], timeout=_GOODBYE_SECONDS / 3)
            self._board.broker_connected = None

    async def _stay_connected(self) -> None:
        backoff, reminders = Backoff(longest_seconds=5), Reminders(self._clock)
        will = aiomqtt.Will(self._availability, "offline", qos=1, retain=True)
        announce = True
        while not self._leaving:
            connected_at = None
            try:
                async with connected(self._broker, self._tls, self._identifier, will) as client:
                    connected_at = self._clock.monotonic()
                    if announce:
                        self._log.info("connected to the MQTT broker")
                    announce = False
                    await self._converse(client)
            except* FAILURES as group:
                if not self._leaving and reminders.due(connected_at is None):
                    announce = True
                    self._log.warning("no MQTT broker; retrying", reason=_first(group))
            self._board.broker_connected = False
            if connected_at and self._clock.monotonic() - connected_at > _STABLE_SECONDS:
                backoff.reset()
            if not self._leaving:
                await self._clock.sleep(backoff.next())

    async def _converse(self, client: aiomqtt.Client) -> None:
        self._board.broker_connected, self._shown_online = True, False
        self._outbox.start_again()
        news = self._outbox.has_news
        async with asyncio.TaskGroup() as tasks:
            watch = tasks.create_task(self._watch_availability(client))
            await client.subscribe(self._availability, qos=1)
            await self._flush(client)
            while news.is_set() or not self._leaving:
                await news.wait()
                news.clear()
                await self._flush(client)
            watch.cancel()
            # A clean disconnect does not fire the will.
            await client.publish(self._availability, "offline", qos=1, retain=True)

    async def _watch_availability(self, client: aiomqtt.Client) -> None:
        """The late will of an earlier run, or another daemon's exit, can mark this one offline.

        Waiting for messages also raises when the broker goes, even between bars.
        """
        async for message in client.messages:
            if message.payload == b"offline" and not message.retain:
                self._shown_online = False
                self._outbox.has_news.set()

    async def _flush(self, client: aiomqtt.Client) -> None:
        """Statuses go first. A frozen broker then never holds an event to hand on when stale."""
        outbox = self._outbox
        while stream := next(iter(outbox.removed), None):
            await _publish(client, outbox.clearings(stream))
            outbox.removed.discard(stream)
        events = outbox.take_events()
        await _publish(client, outbox.take_statuses())
        await _publish(client, events)
        if not self._shown_online:
            self._shown_online = True
            await client.publish(self._availability, "online", qos=1, retain=True)


async def _publish(client: aiomqtt.Client, publications: Iterator[Publication]) -> None:
    async def take_turns() -> None:
        for topic, payload, retain in publications:
            await client.publish(topic, payload, qos=1, retain=retain)

    # A sliding window. Each fixed batch would wait some 40 ms for a delayed TCP ACK.
    async with asyncio.TaskGroup() as tasks:
        for _ in range(_IN_FLIGHT):
            tasks.create_task(take_turns())


def _first(error: BaseException) -> str:
    return _first(error.exceptions[0]) if isinstance(error, BaseExceptionGroup) else str(error)
