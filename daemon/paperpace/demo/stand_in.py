"""An exchange on loopback that speaks the public REST protocols of six venues."""

from collections.abc import AsyncIterator, Callable, Mapping
from contextlib import asynccontextmanager
from functools import partial

from aiohttp import web
from aiohttp.typedefs import Middleware

from paperpace.demo.faults import Call, Fault
from paperpace.demo.venues import VENUES
from paperpace.demo.venues.venue import Endpoint, Market, Row, Venue, between
from paperpace.stream import Stream
from paperpace_strategies.features.bars import Bars


class StandIn:
    """Reveals each stream's bars as their time comes. The newest is shown still forming."""

    def __init__(self, streams: Mapping[Stream, Bars], now: Callable[[], int]) -> None:
        self._bars, self._now = streams, now
        self._streams: dict[Venue, dict[tuple[str, ...], Stream]] = {v: {} for v in VENUES.values()}
        for stream in streams:
            venue = VENUES[stream.exchange]
            self._streams[venue][venue.name(Market.of(stream.symbol), stream.period)] = stream
        self.fault: Callable[[Call], Fault | None] = lambda _: None
        """Sees each request, and chooses what goes wrong with its reply."""

    @asynccontextmanager
    async def serving(self, *middlewares: Middleware, port: int = 0) -> AsyncIterator[str]:
        """Listen, and give the URL to use as `base_url`. Middlewares can watch or spoil replies."""
        application = web.Application(middlewares=middlewares)
        for venue in self._streams:
            for path, endpoint in venue.routes.items():
                application.router.add_get(path, partial(self._answer, venue, endpoint))
        runner = web.AppRunner(application, access_log=None, shutdown_timeout=0.1)
        await runner.setup()
        try:
            await web.TCPSite(runner, "127.0.0.1", port).start()
            yield f"http://127.0.0.1:{runner.addresses[0][1]}"
        finally:
            await runner.cleanup()

    async def _answer(self, venue: Venue, endpoint: Endpoint, request: web.Request) -> web.Response:
        name = venue.wanted(request) if endpoint is Endpoint.BARS else ()
        call = Call(endpoint, self._streams[venue].get(name), self._now(), venue, request)
        fault = self.fault(call) or Fault()
        response = fault.reply(call) if fault.reply else self._reply(call, fault)
        if fault.delay:
            await fault.delay()
        return response

    def _reply(self, call: Call, fault: Fault) -> web.Response:
        venue, request, now = call.venue, call.request, call.now - fault.age
        if call.endpoint is Endpoint.TIME:
            return web.json_response(venue.time(now))
        if call.endpoint is Endpoint.MARKETS:
            markets = {Market.of(stream.symbol) for stream in self._streams[venue].values()}
            return web.json_response(venue.markets(request, sorted(markets)))
        if call.stream is None:
            return venue.unknown_symbol()
        period = call.stream.period
        page = venue.page(request, between(self._bars[call.stream], 0, now), period, now)
        rows = fault.rows([_row(bar, period, now) for bar in page.tolist()])
        return web.json_response(venue.bars(request, rows, period, now))


def _row(bar: tuple[int, float, float, float, float, float], period: int, now: int) -> Row:
    time, open_, high, low, close, volume = bar
    if (done := (now - time) / period) < 1:
        high, low, close = (open_ + done * (price - open_) for price in (high, low, close))
        volume *= done
    return Row(time, *map(repr, (open_, high, low, close, volume)))
