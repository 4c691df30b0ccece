"""MQTT and notifications, kept in line with the settings."""

import asyncio
from collections.abc import Iterable
from contextlib import AsyncExitStack

from paperpace.clock import Clock
from paperpace.config.mqtt import Broker, MqttSettings
from paperpace.config.settings import Settings
from paperpace.outputs.mqtt import Publisher
from paperpace.outputs.mqtt.client import tls_context
from paperpace.outputs.notify.notifier import notifying
from paperpace.outputs.notify.services import services_for
from paperpace.status import Board
from paperpace.stream import Stream


async def check_publishers(settings: Settings) -> None:
    """Raise `InputError` now for what `Publishers.start` would refuse."""
    await asyncio.to_thread(services_for, settings.notify)
    if settings.mqtt.ca_file:
        tls_context(settings.mqtt.ca_file)


class Publishers:
    def __init__(self, board: Board, clock: Clock) -> None:
        self._board, self._clock = board, clock
        self._mqtt, self._notifier = AsyncExitStack(), AsyncExitStack()
        self._connection: tuple[MqttSettings, Broker | None] | None = None

    async def start(self, settings: Settings, left_out: Iterable[Stream]) -> None:
        """Start, or start again. The broker is left only if its settings have changed."""
        board, clock, broker = self._board, self._clock, settings.mqtt.broker
        if (settings.mqtt, broker) != self._connection:
            self._connection = settings.mqtt, broker
            await self._mqtt.aclose()
            board.broker_connected = None
            if broker:
                publisher = Publisher(broker, settings.mqtt, board, clock, left_out)
                await self._mqtt.enter_async_context(publisher.running())
        await self._notifier.aclose()
        notifier = notifying(settings.notify, settings.data_dir, board, clock)
        await self._notifier.enter_async_context(notifier)

    async def close(self) -> None:
        await asyncio.gather(self._mqtt.aclose(), self._notifier.aclose())
