"""A connection to an MQTT broker that leaves nothing behind, however it ends."""

import asyncio
import logging
import secrets
import socket
import ssl
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from pathlib import Path
from typing import Any

import aiomqtt

from paperpace.config.mqtt import Broker, MqttSettings
from paperpace.errors import InputError

FAILURES = (aiomqtt.MqttError, OSError, UnicodeError)

_TIMEOUT_SECONDS = 10
_KEEPALIVE_SECONDS = 30

# The client would log each failure that its caller reports, and again on every retry.
_CLIENT_LOG = logging.Logger("aiomqtt", logging.CRITICAL)


def new_identifier() -> str:
    """A broker evicts the older of two clients of one name, and need take only 23 characters."""
    return f"paperpace{secrets.token_hex(7)}"


async def try_broker(broker: Broker, settings: MqttSettings) -> str | None:
    """Connect and leave, unseen by subscribers and by a running daemon. Gives the failure."""
    tls = tls_context(settings.ca_file) if broker.tls else None
    try:
        async with connected(broker, tls, new_identifier()):
            return None
    except FAILURES as error:
        return str(error)


def tls_context(ca_file: Path | None) -> ssl.SSLContext:
    try:
        return ssl.create_default_context(cafile=ca_file)
    except OSError as error:
        raise InputError(f"setting mqtt.ca_file: cannot use {ca_file}: {error.strerror}") from None


@asynccontextmanager
async def connected(
    broker: Broker, tls: ssl.SSLContext | None, identifier: str, will: aiomqtt.Will | None = None
) -> AsyncIterator[aiomqtt.Client]:
    """Raises one of `FAILURES`. Leaving by an exception says no goodbye, so the will fires."""
    client = _Client(
        broker.host,
        broker.port,
        username=broker.username,
        password=broker.password.get_secret_value() if broker.password else None,
        tls_context=tls,
        identifier=identifier,
        will=will,
        timeout=_TIMEOUT_SECONDS,
        keepalive=_KEEPALIVE_SECONDS,
        socket_options=[(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)],
        logger=_CLIENT_LOG,
    )
    try:
        yield await client.__aenter__()
        await client.__aexit__(None, None, None)
    finally:
        await client.hang_up()


class _Client(aiomqtt.Client):
    """Gives the socket one owner at a time: first the thread that dials, then the event loop.

    aiomqtt lets both use it at once, and asks the loop to watch it some time later, by a number
    that may by then be closed or be an exchange's connection. It also keeps the socket of an
    attempt that timed out: a broker that wakes up accepts each, with a will that is bound to fire.
    """

    _dialled = False
    _hung_up = False

    async def hang_up(self) -> None:
        self._hung_up = True
        if self._dialled:
            self._loop.call_soon(self._close)  # After the callback that starts the reading.
            await asyncio.sleep(0)

    def _close(self) -> None:
        self._client._sock_close()
        for future in self._connected, self._disconnected:
            future.cancel()
            _look_at(future)

    def _client_connect(self) -> None:
        """This runs in a thread, which a cancelled attempt leaves running."""
        self._client.on_socket_open = None
        try:
            super()._client_connect()
        finally:
            self._loop.call_soon_threadsafe(self._take_over)

    def _take_over(self) -> None:
        self._dialled = True
        self._disconnected.add_done_callback(_look_at)  # aiomqtt drops one that ends too early.
        if self._hung_up:
            self._close()
        elif sock := self._client.socket():
            self._on_socket_open(self._client, None, sock)
            self._on_socket_register_write(self._client, None, sock)

    def _on_socket_register_write(self, client: Any, _: Any, sock: Any) -> None:
        if self._dialled:
            self._loop.add_writer(sock.fileno(), client.loop_write)

    def _on_disconnect(self, *arguments: Any, **keywords: Any) -> None:
        if not self._connected.done():  # aiomqtt would wait out its timeout, and report that.
            reason = "the connection closed with no answer; check the port, and mqtt or mqtts"
            self._connected.set_exception(aiomqtt.MqttError(reason))
        elif not self._connected.cancelled():
            super()._on_disconnect(*arguments, **keywords)


def _look_at(future: asyncio.Future[None]) -> None:
    """Or asyncio logs a failure that nobody looked at."""
    if not future.cancelled():
        future.exception()
