"""An exchange on loopback, which speaks Binance's public REST protocol or any other it is given."""

from collections import defaultdict
from collections.abc import AsyncIterator, Callable, Iterable, Mapping
from contextlib import asynccontextmanager
from email.utils import formatdate
from functools import partial

from aiohttp import web
from aiohttp.typedefs import Middleware

from paperpace.demo.binance import Binance
from paperpace.demo.faults import Call, Fault
from paperpace.demo.venue import BarRow, Endpoint, FundingRow, Listing, QuoteRow, Venue, between
from paperpace.stream import Stream
from paperpace.times import DAY, SECOND
from paperpace_strategies.features.bars import Bars

_BINANCE: Mapping[str, Venue] = dict.fromkeys(["binance", "binanceusdm"], Binance())
_HALF_SPREAD = 0.5e-4
_FUNDING_RATE, _FUNDING_INTERVAL = 1e-4, DAY // 3


class StandIn:
    """Reveals each stream's bars as their time comes. The newest is shown still forming."""

    def __init__(
        self,
        streams: Mapping[Stream, Bars],
        now: Callable[[], int],
        venues: Mapping[str, Venue] = _BINANCE,
    ) -> None:
        self._bars, self._now = streams, now
        self._streams: dict[Venue, dict[tuple[str, ...], Stream]] = defaultdict(dict)
        self._venues = {venues[stream.exchange] for stream in streams} or set(venues.values())
        for stream in streams:
            venue = venues[stream.exchange]
            self._streams[venue][venue.name(Listing.of(stream.symbol), stream.period)] = stream
        self.fault: Callable[[Call], Fault | None] = lambda _: None
        """Sees each request, and chooses what goes wrong with its reply."""
        self.quote: Callable[[Stream, int], tuple[float, float] | None] = self._around_the_price
        """The bid and ask at a time."""
        self.funding: Callable[[Stream], Iterable[tuple[int, float]]] = self._every_eight_hours
        """The times and rates of funding, oldest first."""

    @asynccontextmanager
    async def serving(self, *middlewares: Middleware, port: int = 0) -> AsyncIterator[str]:
        """Listen, and give the URL to use as `base_url`. Middlewares can watch or spoil replies."""
        application = web.Application(middlewares=middlewares)
        for venue in self._venues:
            for path, endpoint in venue.routes.items():
                application.router.add_route("*", path, partial(self._answer, venue, endpoint))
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
        response.headers["Date"] = formatdate((call.now - fault.age) // SECOND, usegmt=True)
        if fault.delay:
            await fault.delay()
        return response

    def _reply(self, call: Call, fault: Fault) -> web.Response:
        venue, request, now = call.venue, call.request, call.now - fault.age
        match call.endpoint:
            case Endpoint.TIME:
                body = venue.time(now)
            case Endpoint.MARKETS:
                body = venue.markets(request, fault.listings(sorted(self._markets(venue))))
            case Endpoint.QUOTES:
                quotes = [
                    QuoteRow(now, market, repr(quote[0]), repr(quote[1]))
                    for market, stream in self._markets(venue).items()
                    if venue.is_about(request, market) and (quote := self.quote(stream, now))
                ]
                body = venue.quotes(request, fault.rows(quotes))
            case Endpoint.FUNDING:
                rates = [
                    FundingRow(time, market, repr(rate))
                    for market, stream in self._markets(venue).items()
                    if venue.is_about(request, market)
                    for time, rate in self.funding(stream)
                    if time <= now
                ]
                body = venue.funding(request, fault.rows(rates))
            case Endpoint.BARS if call.stream:
                period = call.stream.period
                page = venue.page(request, between(self._bars[call.stream], 0, now), period, now)
                rows = fault.rows([_row(bar, period, now) for bar in page.tolist()])
                body = venue.bars(request, rows, period, now)
            case _:
                return venue.unknown_symbol()
        return web.json_response(body)

    def _markets(self, venue: Venue) -> dict[Listing, Stream]:
        """Each with its first stream."""
        return {Listing.of(s.symbol): s for s in reversed(self._streams[venue].values())}

    def _around_the_price(self, stream: Stream, now: int) -> tuple[float, float] | None:
        for bar in between(self._bars[stream], 0, now)[-1:].tolist():
            price = float(_row(bar, stream.period, now).close or 0)
            return price * (1 - _HALF_SPREAD), price * (1 + _HALF_SPREAD)
        return None

    def _every_eight_hours(self, stream: Stream) -> list[tuple[int, float]]:
        first = int(self._bars[stream]["time"][0])
        times = range(first + -first % _FUNDING_INTERVAL, self._now() + 1, _FUNDING_INTERVAL)
        return [(time, _FUNDING_RATE) for time in times]


def _row(bar: tuple[int, float, float, float, float, float], period: int, now: int) -> BarRow:
    time, open_, high, low, close, volume = bar
    if (done := (now - time) / period) < 1:
        high, low, close = (open_ + done * (price - open_) for price in (high, low, close))
        volume *= done
    return BarRow(time, *map(repr, (open_, high, low, close, volume)))
