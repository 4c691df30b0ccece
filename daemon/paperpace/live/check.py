"""Trying all that the daemon would need, and changing none of it."""

import asyncio
import tempfile
from collections.abc import Awaitable
from pathlib import Path
from typing import NamedTuple

from paperpace.clock import Clock
from paperpace.config.mqtt import MqttSettings
from paperpace.config.settings import Settings
from paperpace.errors import FatalError, InputError
from paperpace.exchange.capacity import overload
from paperpace.exchange.client import Exchange
from paperpace.exchange.errors import FeedError
from paperpace.exchange.opening import exchanges_for
from paperpace.exchange.quirks import TESTED
from paperpace.feed.feed import Feed
from paperpace.journal.database import FILE_NAME
from paperpace.journal.reader import Reader
from paperpace.outputs.mqtt import try_broker
from paperpace.outputs.notify.services import try_services
from paperpace.stream import Stream
from paperpace_strategies.evaluation.conclusion import listed

_RECENT = 100
_LONGEST_PAUSE_SECONDS = 10


class Finding(NamedTuple):
    subject: str
    text: str
    exit_status: int = 0


async def check(settings: Settings, clock: Clock, *, notify: bool = False) -> list[Finding]:
    """With `notify`, it sends a test to each notification URL."""
    settings.check_for_daemon()
    streams = settings.each_stream()
    async with exchanges_for(settings, clock) as exchanges:
        trials = {
            "journal": asyncio.to_thread(_folder, settings.data_dir),
            **{
                name: _exchange(exchange, [s for s in streams if s.exchange == name], clock)
                for name, exchange in exchanges.items()
            },
            "broker": _broker(settings.mqtt),
            "notifications": try_services(settings.notify, send=notify),
        }
        findings = await asyncio.gather(*(_finding(*trial) for trial in trials.items()))
    line_up = ", ".join(settings.line_up())
    return [Finding("settings", f"streams: {len(streams)}; {line_up}"), *findings]


async def _finding(subject: str, trial: Awaitable[str]) -> Finding:
    try:
        return Finding(subject, await trial)
    except FatalError as error:
        return Finding(subject, str(error), error.exit_status)
    except FeedError as error:
        return Finding(subject, str(error), FatalError.exit_status)


def _folder(folder: Path) -> str:
    nearest = next(path for path in (folder, *folder.absolute().parents) if path.exists())
    try:
        tempfile.TemporaryFile(dir=nearest).close()
    except OSError as error:
        raise FatalError(f"cannot write in {nearest}: {error.strerror}") from None
    if not (folder / FILE_NAME).exists():
        return f"{folder / FILE_NAME} will be created"
    return f"{folder / FILE_NAME} opens; streams in it: {len(Reader(folder).streams())}"


async def _exchange(exchange: Exchange, streams: list[Stream], clock: Clock) -> str:
    if too_many := overload(exchange, streams):
        raise InputError(too_many)
    exchange.longest_pause_seconds = _LONGEST_PAUSE_SECONDS
    for stream in streams:
        closed = await Feed(exchange, stream, clock, attempts=2).connect()
        if await exchange.is_inactive(stream.symbol):
            raise FatalError(f"{stream} is not trading: it is delisted or suspended")
        if not len(
            await exchange.fetch_bars(stream, max(closed - _RECENT * stream.period, 1), _RECENT)
        ):
            raise FatalError(f"{stream} has no bar in the last {_RECENT} periods")
    offset = exchange.clock.offset_seconds
    time = (
        "its time is unknown" if offset is None else f"its clock is {offset:+z.1f} s from this one"
    )
    tested = (
        "paperpace is tested on a stand-in for it"
        if exchange.name in TESTED
        else f"it is untested, unlike {listed(TESTED)}"
    )
    return f"every stream has recent bars, and {time}; {tested}"


async def _broker(settings: MqttSettings) -> str:
    if not (broker := settings.broker):
        return "none is set"
    if reason := await try_broker(broker, settings):
        raise FatalError(f"{broker.host}:{broker.port}: {reason}")
    return f"{broker.host}:{broker.port} accepts the connection"
