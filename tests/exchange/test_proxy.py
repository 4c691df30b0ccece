from base64 import b64encode
from contextlib import asynccontextmanager

import pytest
from aiohttp import web

from paperpace.clock import Clock
from paperpace.config.settings import ExchangeSettings
from paperpace.demo.stand_in import StandIn
from paperpace.exchange.client import Exchange
from paperpace.exchange.errors import FeedError
from parts.machine import free_port
from parts.markets import MINUTE, START, market
from parts.simulation import STREAM


@asynccontextmanager
async def behind(proxy, scheme):
    """An exchange at a closed port, so that only the proxy can answer for it."""
    settings = ExchangeSettings(
        base_url=f"{scheme}://127.0.0.1:{free_port()}", proxy=proxy.replace("//", "//me:hunter2@")
    )
    exchange = Exchange(STREAM.exchange, settings, Clock())
    try:
        yield exchange
    finally:
        await exchange.close()


async def test_requests_go_through_the_proxy_with_its_password():
    seen = set()

    @web.middleware
    async def record(request, handler):
        seen.add(request.headers.get("Proxy-Authorization"))
        return await handler(request)

    stand_in = StandIn({STREAM: market(9)}, lambda: START + 99 * MINUTE)
    async with stand_in.serving(record) as proxy, behind(proxy, "http") as exchange:
        await exchange.check_symbol(STREAM.symbol)
        assert len(await exchange.fetch_bars(STREAM, START, 5)) == 5
    assert seen == {f"Basic {b64encode(b'me:hunter2').decode()}"}


@pytest.mark.parametrize("listening", [True, False])
async def test_a_proxy_that_fails_is_named_without_its_password(logs, listening):
    async with StandIn({}, lambda: START).serving() as refusing:  # It opens no tunnels.
        proxy = refusing if listening else f"http://127.0.0.1:{free_port()}"
        async with behind(proxy, "https") as exchange:
            with pytest.raises(FeedError, match=proxy.removeprefix("http://")) as caught:
                await exchange.check_symbol(STREAM.symbol)
    assert "hunter2" not in f"{caught.value} {logs}"
