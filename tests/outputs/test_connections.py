import asyncio
import socket
from contextlib import ExitStack, asynccontextmanager, suppress

import aiohttp
import pytest
from yarl import URL

from paperpace.config.settings import HttpSettings
from paperpace.outputs import connections
from paperpace.outputs.http import serving
from paperpace.status import Board
from parts.machine import until
from parts.markets import status

HEALTH = b"GET /healthz HTTP/1.1\r\nHost: a\r\n\r\n"


@asynccontextmanager
async def server():
    """Gives its URL, and a function that opens a connection and sends some bytes."""
    board = Board()
    board.post(status())
    with ExitStack() as stack:

        async def connect(request=b""):
            client = stack.enter_context(socket.socket())
            client.setblocking(False)
            await asyncio.get_running_loop().sock_connect(client, ("127.0.0.1", URL(url).port))
            await asyncio.get_running_loop().sock_sendall(client, request)
            await asyncio.sleep(0)
            return client

        async with serving(HttpSettings(port=0), board) as url:
            yield url, connect


def is_closed(client):
    with suppress(BlockingIOError):
        with suppress(ConnectionError):
            while client.recv(1 << 20):
                pass
        return True
    return False


async def test_idle_connections_make_way_for_a_health_check(caplog, monkeypatch):
    monkeypatch.setattr(connections, "FIRST_REQUEST_SECONDS", 600)
    async with server() as (url, connect):
        idle = [await connect() for _ in range(3 * connections.MOST_OPEN)]
        async with aiohttp.request("GET", f"{url}/healthz") as response:
            assert response.status == 200
            still_open = [client for client in idle if not is_closed(client)]

    assert still_open == idle[1 - connections.MOST_OPEN :]
    assert not caplog.records


@pytest.mark.parametrize("sent", [b"", HEALTH[:20], b"\x16\x03\x01 nonsense\r\n\r\n"])
async def test_a_connection_without_a_request_is_dropped_in_silence(monkeypatch, caplog, sent):
    monkeypatch.setattr(connections, "FIRST_REQUEST_SECONDS", 0.05)
    async with server() as (_, connect):
        client = await connect(sent)
        await until(lambda: is_closed(client), seconds=20)
    assert not caplog.records


async def test_a_client_that_does_not_read_is_dropped(monkeypatch, caplog):
    monkeypatch.setattr(connections, "NEXT_REQUEST_SECONDS", 0.2)
    async with server() as (_, connect):
        client = await connect(HEALTH.replace(b"healthz", b"metrics") * 1000)

        def refused():
            with suppress(BlockingIOError):
                try:
                    client.send(b"\r\n")
                except ConnectionError:
                    return True

        await until(refused, seconds=30)
    assert not caplog.records
