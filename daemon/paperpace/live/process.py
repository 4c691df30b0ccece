"""Running as a process: stopping on a signal within five seconds, and reloading on SIGHUP."""

import asyncio
import ctypes
import os
import platform
import signal
import threading
from collections.abc import AsyncIterator, Coroutine
from contextlib import suppress
from typing import Any

import structlog

from paperpace import logs

log = structlog.get_logger(__name__)

_STOPS = (signal.SIGINT, signal.SIGTERM)
_DEADLINE_SECONDS = 4
_M_MMAP_THRESHOLD, _LARGE_BYTES = -3, 64 << 10


def exit_on_signals() -> None:
    """For while there is nothing to clean up. Process 1 of a container has no default action."""
    for number in _STOPS:
        signal.signal(number, lambda *_: os._exit(0))


def give_back_large_blocks() -> None:
    """Otherwise glibc keeps the memory that the streams' first pages of bars passed through."""
    if platform.libc_ver()[0] == "glibc":
        ctypes.CDLL(None).mallopt(_M_MMAP_THRESHOLD, _LARGE_BYTES)


class Hangups:
    """Yields after each SIGHUP since it was made. Those that come together count as one."""

    def __init__(self) -> None:
        self._came = asyncio.Event()
        signal.signal(signal.SIGHUP, lambda *_: self._came.set())

    async def __aiter__(self) -> AsyncIterator[None]:
        asyncio.get_running_loop().add_signal_handler(signal.SIGHUP, self._came.set)
        while await self._came.wait():
            self._came.clear()
            yield


def run_until_signalled(main: Coroutine[Any, Any, None], *more_stops: signal.Signals) -> None:
    try:
        asyncio.run(_cancel_on_signal(main, *_STOPS, *more_stops))
    finally:
        logs.flush()
        exit_on_signals()


async def _cancel_on_signal(main: Coroutine[Any, Any, None], *stops: signal.Signals) -> None:
    loop = asyncio.get_running_loop()
    task = asyncio.create_task(main)

    def stop() -> None:
        if task.cancelling():
            return
        log.info("stopping")
        task.cancel()
        # Python waits for threads at exit, and one may be stuck in DNS or a TLS handshake.
        deadline = threading.Timer(_DEADLINE_SECONDS, os._exit, [0])
        deadline.daemon = True
        deadline.start()

    for number in stops:
        signal.signal(number, lambda *_: loop.is_closed() or loop.call_soon_threadsafe(stop))
    with suppress(asyncio.CancelledError):
        await task
