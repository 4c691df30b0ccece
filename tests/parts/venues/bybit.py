"""Bybit: the oldest bars from the one that contains a start time, sent newest first."""

from collections.abc import Mapping

from aiohttp import web

from paperpace.demo.venue import Endpoint, between, number
from paperpace.times import DAY, SECOND

_DEFAULT_LIMIT, _MAX_LIMIT = 200, 1000
_LETTERS = {DAY: "D", 7 * DAY: "W"}


class Bybit:
    routes: Mapping = {
        "/v5/market/instruments-info": Endpoint.MARKETS,
        "/v5/market/time": Endpoint.TIME,
        "/v5/market/kline": Endpoint.BARS,
        "/v5/market/tickers": Endpoint.QUOTES,
        "/v5/market/funding/history": Endpoint.FUNDING,
    }

    def name(self, market, period):
        interval = _LETTERS.get(period, str(period // (60 * SECOND)))
        return market.kind, market.base + market.quote, interval

    def wanted(self, request):
        return tuple(request.query.get(key, "") for key in ("category", "symbol", "interval"))

    def page(self, request, begun, period, now):
        limit = min(number(request, "limit", _DEFAULT_LIMIT), _MAX_LIMIT)
        span = between(begun, number(request, "start", 0) - period + 1, number(request, "end", now))
        from_start = "start" in request.query and "end" not in request.query
        return span[:limit] if from_start else span[-limit:]

    def bars(self, request, rows, period, now):
        written = [[str(row.time), *row.prices, row.volume, row.volume] for row in reversed(rows)]
        return _reply(request, written)

    def is_about(self, request, market):
        symbol = market.base + market.quote
        return (request.query["category"], request.query.get("symbol", symbol)) == (
            market.kind,
            symbol,
        )

    def quotes(self, request, rows):
        written = [
            {"symbol": market.base + market.quote, "bid1Price": bid, "ask1Price": ask}
            | ({"openInterestValue": "1"} if market.settle else {})
            for _, market, bid, ask in rows
        ]
        return _reply(request, written)

    def funding(self, request, settled):
        first, last = number(request, "startTime", 0), int(request.query["endTime"])
        written = [
            {
                "symbol": request.query["symbol"],
                "fundingRate": rate,
                "fundingRateTimestamp": str(time),
            }
            for time, _, rate in reversed(settled)
            if first <= time <= last
        ]
        return _reply(request, written[: min(number(request, "limit", 200), 200)])

    def markets(self, request, markets):
        kind = None if request.query.get("status") == "PreLaunch" else request.query.get("category")
        return _reply(request, [_listed(market) for market in markets if market.kind == kind])

    def time(self, now):
        return {"retCode": 0, "retMsg": "OK", "time": now}

    def unknown_symbol(self):
        return web.json_response({"retCode": 10001, "retMsg": "Not supported symbols"})

    def too_many_requests(self):
        return web.json_response({"retCode": 10006, "retMsg": "Too many visits!"})


def _reply(request, items):
    result = {"category": request.query.get("category"), "list": items}
    return {"retCode": 0, "retMsg": "OK", "result": result}


def _listed(market):
    base, quote, settle, _ = market
    spot = {"symbol": base + quote, "baseCoin": base, "quoteCoin": quote, "status": "Trading"}
    contract = {"contractType": f"{market.kind.title()}Perpetual", "settleCoin": settle}
    return spot | contract if settle else spot
