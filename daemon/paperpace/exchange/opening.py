"""The exchanges that the settings name."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from paperpace.clock import Clock
from paperpace.config.settings import ExchangeSettings, Settings
from paperpace.exchange.client import Exchange, check_exchange


@asynccontextmanager
async def exchanges_for(settings: Settings, clock: Clock) -> AsyncIterator[dict[str, Exchange]]:
    """One client for each exchange in use. They open no connection until first asked.

    Raises `InputError` for an unknown exchange or timeframe.
    """
    for name in settings.exchanges:
        check_exchange(name)
    exchanges = {
        name: Exchange(name, settings.exchanges.get(name, ExchangeSettings()), clock)
        for name in dict.fromkeys(table.exchange for table in settings.streams)
    }
    try:
        for stream in settings.each_stream():
            exchanges[stream.exchange].check_timeframe(stream.timeframe)
        yield exchanges
    finally:
        await asyncio.gather(*(exchange.close() for exchange in exchanges.values()))
