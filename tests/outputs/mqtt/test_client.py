"""A connection ends at each turn of the event loop, and asyncio must find nothing to log."""

import asyncio
import gc
import socket
import threading
import time
from contextlib import suppress

import aiomqtt
import pytest

from paperpace.config.mqtt import MqttSettings
from paperpace.outputs.mqtt.client import connected

WELCOME = b"\x20\x02\0\0"
NONSENSE = b"\x20\x01\0"


@pytest.fixture
def listener():
    with socket.create_server(("127.0.0.1", 0)) as server:
        server.settimeout(60)
        yield server


async def keep_publishing(listener):
    url = f"mqtt://127.0.0.1:{listener.getsockname()[1]}"
    async with connected(MqttSettings(url=url).broker, None, "test") as client:
        while True:
            await client.publish("topic", "text")


async def turns(count):
    for _ in range(count):
        await asyncio.sleep(0)


async def logged(caplog):
    await turns(10)
    gc.collect()
    return caplog.text


async def test_nonsense_that_arrives_while_the_dialling_thread_is_slow(
    listener, monkeypatch, caplog
):
    loop = asyncio.get_running_loop()
    hand_over = loop.call_soon_threadsafe

    def slowly(*arguments, **keywords):
        if threading.current_thread() is not threading.main_thread():
            time.sleep(0.02)
        return hand_over(*arguments, **keywords)

    monkeypatch.setattr(loop, "call_soon_threadsafe", slowly)
    for delay in range(0, 80, 10):
        attempt = asyncio.create_task(keep_publishing(listener))
        await turns(1)
        with listener.accept()[0] as peer:
            await asyncio.sleep(delay / 1000)
            peer.sendall(NONSENSE)
            with pytest.raises(aiomqtt.MqttError, match="no answer"):
                await attempt

    assert not await logged(caplog)


@pytest.mark.parametrize("reply", [b"", WELCOME], ids=["silent", "welcoming"])
async def test_the_broker_and_the_caller_may_leave_at_any_turn(listener, caplog, reply):
    tasks = asyncio.all_tasks()
    for broker_stays in range(10):
        for caller_stays in range(6):
            attempt = asyncio.create_task(keep_publishing(listener))
            await turns(1)
            with listener.accept()[0] as peer:
                await asyncio.to_thread(peer.recv, 1024)
                peer.sendall(reply)
                await turns(broker_stays)
            await turns(caller_stays)
            while attempt.cancel():  # Python 3.11's wait_for can swallow one.
                await turns(10)
            with suppress(aiomqtt.MqttError, asyncio.CancelledError):
                await attempt

    assert not await logged(caplog)
    assert asyncio.all_tasks() == tasks
