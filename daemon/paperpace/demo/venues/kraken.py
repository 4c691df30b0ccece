"""Kraken: those of the newest 720 bars that open after a time, in seconds. It takes no limit."""

from collections.abc import Mapping, Sequence

from aiohttp import web

from paperpace.demo.venues.venue import Endpoint, Market, Row, between, number
from paperpace.times import SECOND
from paperpace_strategies.features.bars import Bars

_DEPTH = 720


class Kraken:
    routes: Mapping[str, Endpoint] = {
        "/0/public/{list:Assets|AssetPairs}": Endpoint.MARKETS,
        "/0/public/Time": Endpoint.TIME,
        "/0/public/OHLC": Endpoint.BARS,
    }

    def name(self, market: Market, period: int) -> tuple[str, ...]:
        return market.base + market.quote, str(period // (60 * SECOND))

    def wanted(self, request: web.Request) -> tuple[str, ...]:
        return request.query.get("pair", ""), request.query.get("interval", "1")

    def page(self, request: web.Request, begun: Bars, period: int, now: int) -> Bars:
        return between(begun[-_DEPTH:], number(request, "since", 0) * SECOND + 1, now)

    def bars(self, request: web.Request, rows: Sequence[Row], period: int, now: int) -> object:
        written = [[row.time // SECOND, *row.prices, row.close, row.volume, 1] for row in rows]
        committed = max((row.time for row in rows if row.time + period <= now), default=0)
        return _reply({request.query["pair"]: written, "last": committed // SECOND})

    def markets(self, request: web.Request, markets: Sequence[Market]) -> object:
        pairs = {
            b + q: {"altname": b + q, "base": b, "quote": q, "status": "online"}
            for b, q, _ in markets
        }
        return _reply(pairs if request.match_info["list"] == "AssetPairs" else {})

    def time(self, now: int) -> object:
        return _reply({"unixtime": now // SECOND})

    def unknown_symbol(self) -> web.Response:
        return web.json_response({"error": ["EQuery:Unknown asset pair"]})

    def too_many_requests(self) -> web.Response:
        return web.json_response({"error": ["EGeneral:Too many requests"]})


def _reply(result: Mapping[str, object]) -> object:
    return {"error": [], "result": result}
