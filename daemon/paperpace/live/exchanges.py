"""The daemon's exchanges. Each keeps its client, and so its rate limit, across a reload."""

import asyncio
from collections.abc import Collection
from contextlib import suppress
from typing import TypeAlias

import structlog

from paperpace.clock import Clock
from paperpace.config.settings import ExchangeSettings, Settings
from paperpace.exchange.capacity import never_live, overload
from paperpace.exchange.client import Exchange, check_exchange
from paperpace.exchange.errors import FeedError
from paperpace.stream import Stream

log = structlog.get_logger(__name__)

ByName: TypeAlias = dict[str, Exchange]

_CHECK_SECONDS = 10


class Exchanges:
    def __init__(self, clock: Clock) -> None:
        self._clock = clock
        self._open: dict[tuple[str, ExchangeSettings], Exchange] = {}

    def named_by(self, settings: Settings) -> ByName:
        """Raises `InputError` for an unknown exchange or timeframe. It makes no request."""
        for name in settings.exchanges:
            check_exchange(name)
        exchanges = {}
        for stream in settings.each_stream():
            key = stream.exchange, settings.exchanges.get(stream.exchange, ExchangeSettings())
            if key not in self._open:
                self._open[key] = Exchange(*key, self._clock)
            exchanges[stream.exchange] = self._open[key]
            self._open[key].check_timeframe(stream.timeframe, stream.symbol)
        return exchanges

    async def close(self, keep: Collection[Exchange] = ()) -> None:
        unused = [key for key, exchange in self._open.items() if exchange not in keep]
        await asyncio.gather(*(self._open.pop(key).close() for key in unused))


async def check_symbols(exchanges: ByName, streams: Collection[Stream]) -> None:
    """Raise `InputError` for a mistyped symbol, if its exchange answers promptly."""

    async def check(exchange: Exchange) -> None:
        with suppress(FeedError, TimeoutError):
            async with asyncio.timeout(_CHECK_SECONDS):
                for stream in streams:
                    if stream.exchange == exchange.name:
                        await exchange.check_symbol(stream.symbol)

    await asyncio.gather(*map(check, exchanges.values()))


def warn_of_limits(exchanges: ByName, streams: Collection[Stream]) -> None:
    for exchange in exchanges.values():
        for problem in (overload, never_live):
            if warning := problem(exchange, streams):
                log.warning(warning, exchange=exchange.name)
