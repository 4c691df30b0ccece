"""Binance, spot and futures: the oldest bars from a start time on, reaching past any gap."""

from collections.abc import Mapping, Sequence

from aiohttp import web

from paperpace.demo.venues.venue import Endpoint, Market, Row, between, number
from paperpace.times import format_duration
from paperpace_strategies.features.bars import Bars

_KINDS = {"api/v3": "spot", "fapi/v1": "linear", "dapi/v1": "inverse"}
_API = "/{api:" + "|".join(_KINDS) + "}"
_DEFAULT_LIMIT, _MAX_LIMIT = 500, 1000


class Binance:
    routes: Mapping[str, Endpoint] = {
        f"{_API}/exchangeInfo": Endpoint.MARKETS,
        f"{_API}/time": Endpoint.TIME,
        f"{_API}/klines": Endpoint.BARS,
    }

    def name(self, market: Market, period: int) -> tuple[str, ...]:
        return market.kind, market.base + market.quote, format_duration(period)

    def wanted(self, request: web.Request) -> tuple[str, ...]:
        return _kind(request), request.query.get("symbol", ""), request.query.get("interval", "")

    def page(self, request: web.Request, begun: Bars, period: int, now: int) -> Bars:
        limit = min(number(request, "limit", _DEFAULT_LIMIT), _MAX_LIMIT)
        span = between(begun, number(request, "startTime", 0), number(request, "endTime", now))
        return span[:limit] if "startTime" in request.query else span[-limit:]

    def bars(self, request: web.Request, rows: Sequence[Row], period: int, now: int) -> object:
        return [[*row, row.time + period - 1, row.volume, 0, "0", "0", "0"] for row in rows]

    def markets(self, request: web.Request, markets: Sequence[Market]) -> object:
        return {"symbols": [_listed(m) for m in markets if m.kind == _kind(request)]}

    def time(self, now: int) -> object:
        return {"serverTime": now}

    def unknown_symbol(self) -> web.Response:
        return web.json_response({"code": -1121, "msg": "Invalid symbol."}, status=400)

    def too_many_requests(self) -> web.Response:
        return web.json_response({"code": -1003, "msg": "Too many requests."}, status=429)


def _kind(request: web.Request) -> str:
    return _KINDS[request.match_info["api"]]


def _listed(market: Market) -> object:
    base, quote, settle = market
    spot = {"symbol": base + quote, "baseAsset": base, "quoteAsset": quote, "status": "TRADING"}
    return spot | {"contractType": "PERPETUAL", "marginAsset": settle} if settle else spot
