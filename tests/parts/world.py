"""The daemon in this process, against the stand-in, on a clock that the test moves."""

import asyncio
import time
from contextlib import asynccontextmanager, suppress

from aiohttp import web

from paperpace.clock import Clock
from paperpace.config.sources import load
from paperpace.demo.stand_in import StandIn
from paperpace.errors import FatalError
from paperpace.live.service import Reloads, serve
from paperpace.status import Board
from paperpace.stream import Stream
from parts.machine import until
from parts.markets import MINUTE, START, market

ETH, BTC = (Stream("binanceusdm", f"{base}/USDT:USDT", "1m") for base in ("ETH", "BTC"))


class World(Clock):
    """Two markets and a daemon. Time passes as usual, and `skip` moves it on.

    To make the exchange fail, add to `down` a market's id, "all" or "ban". Set `quote`, `funding`
    or `fault` to replace the stand-in's own.
    """

    def __init__(self, folder, now=START + 400 * MINUTE + 5000):
        self.folder = folder
        self._skipped = 0
        self._origin = now / 1000 - time.monotonic()
        self.board = Board()
        self.down = set()
        self.quote = self.funding = self.fault = None
        self.markets = {ETH: market(500), BTC: market(500, 1)}

    def skip(self, seconds):
        self._skipped += seconds

    def monotonic(self):
        return time.monotonic() + self._skipped

    def wall(self):
        return self._origin + self.monotonic()

    async def sleep(self, seconds):
        end = self.monotonic() + seconds
        await until(lambda: self.monotonic() >= end)

    async def until(self, stream, **expected):
        return await until(lambda: self._matching(stream, expected))

    async def passing(self, stream, seconds=1, **expected):
        """The same, while time goes by in steps of so many seconds."""
        return await until(lambda: self._matching(stream, expected) or self.skip(seconds))

    @asynccontextmanager
    async def running(self, *symbols, **settings):
        """Each run has a new board, and lists in `asked` the endpoints of its requests."""

        @web.middleware
        async def outage(request, handler):
            if "ban" in self.down:
                return web.Response(status=418, headers={"Retry-After": "7200"})
            down = self.down & {"all", request.query.get("symbol")}
            return web.Response(status=503) if down else await handler(request)

        async def requests():
            while True:
                self._given = await self._reloads.get()
                yield
                self._reloads.task_done()

        self.board, self._reloads, self._given = Board(), asyncio.Queue(), (symbols, settings)
        async with self._stand_in().serving(outage) as self._url:
            reloads = Reloads(requests(), self._settings)
            task = asyncio.create_task(serve(self._settings(), self.board, self, reloads))
            try:
                await until(lambda: self.board.statuses or task.done())
                yield task
            finally:
                task.cancel()
                with suppress(asyncio.CancelledError, FatalError):
                    await task

    async def reload(self, *symbols, **settings):
        self._reloads.put_nowait((symbols, settings))
        await asyncio.wait_for(self._reloads.join(), 60)

    def _matching(self, stream, expected):
        status = self.board.statuses.get(stream)
        return status and all(getattr(status, k) == v for k, v in expected.items()) and status

    def _stand_in(self):
        stand_in, self.asked = StandIn(self.markets, lambda: int(self.wall() * 1000)), []
        quote, funding = stand_in.quote, stand_in.funding
        stand_in.quote = lambda stream, now: (self.quote or quote)(stream, now)
        stand_in.funding = lambda stream: (self.funding or funding)(stream)
        stand_in.fault = lambda call: (
            self.asked.append(call.endpoint) or (self.fault and self.fault(call))
        )
        return stand_in

    def _settings(self):
        symbols, more = self._given
        usual = {
            "streams": [{"symbols": symbols, "timeframes": ["1m"]}],
            "http": {"port": 0},
            "data_dir": self.folder,
        }
        exchanges = {
            name: {"base_url": self._url} | more.get("exchanges", {}).get(name, {})
            for name in ("binance", "binanceusdm")
        }
        return load(flags=usual | more | {"exchanges": exchanges})
