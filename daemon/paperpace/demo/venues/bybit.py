"""Bybit: the oldest bars from the one that contains a start time, sent newest first."""

from collections.abc import Mapping, Sequence

from aiohttp import web

from paperpace.demo.venues.venue import Endpoint, Market, Row, between, number
from paperpace.times import DAY, SECOND
from paperpace_strategies.features.bars import Bars

_DEFAULT_LIMIT, _MAX_LIMIT = 200, 1000
_LETTERS = {DAY: "D", 7 * DAY: "W"}


class Bybit:
    routes: Mapping[str, Endpoint] = {
        "/v5/market/instruments-info": Endpoint.MARKETS,
        "/v5/market/time": Endpoint.TIME,
        "/v5/market/kline": Endpoint.BARS,
    }

    def name(self, market: Market, period: int) -> tuple[str, ...]:
        interval = _LETTERS.get(period, str(period // (60 * SECOND)))
        return market.kind, market.base + market.quote, interval

    def wanted(self, request: web.Request) -> tuple[str, ...]:
        return tuple(request.query.get(key, "") for key in ("category", "symbol", "interval"))

    def page(self, request: web.Request, begun: Bars, period: int, now: int) -> Bars:
        limit = min(number(request, "limit", _DEFAULT_LIMIT), _MAX_LIMIT)
        span = between(begun, number(request, "start", 0) - period + 1, number(request, "end", now))
        from_start = "start" in request.query and "end" not in request.query
        return span[:limit] if from_start else span[-limit:]

    def bars(self, request: web.Request, rows: Sequence[Row], period: int, now: int) -> object:
        written = [[str(row.time), *row.prices, row.volume, row.volume] for row in reversed(rows)]
        return _reply(request, written)

    def markets(self, request: web.Request, markets: Sequence[Market]) -> object:
        kind = None if request.query.get("status") == "PreLaunch" else request.query.get("category")
        return _reply(request, [_listed(market) for market in markets if market.kind == kind])

    def time(self, now: int) -> object:
        return {"retCode": 0, "retMsg": "OK", "time": now}

    def unknown_symbol(self) -> web.Response:
        return web.json_response({"retCode": 10001, "retMsg": "Not supported symbols"})

    def too_many_requests(self) -> web.Response:
        return web.json_response({"retCode": 10006, "retMsg": "Too many visits!"})


def _reply(request: web.Request, items: Sequence[object]) -> object:
    result = {"category": request.query.get("category"), "list": items}
    return {"retCode": 0, "retMsg": "OK", "result": result}


def _listed(market: Market) -> object:
    base, quote, settle = market
    spot = {"symbol": base + quote, "baseCoin": base, "quoteCoin": quote, "status": "Trading"}
    contract = {"contractType": f"{market.kind.title()}Perpetual", "settleCoin": settle}
    return spot | contract if settle else spot
