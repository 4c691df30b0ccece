"""KuCoin: the newest 1,500 spot bars of a window, and the oldest 200 of a contract's."""

from collections.abc import Mapping

from aiohttp import web

from paperpace.demo.venue import Endpoint, between
from paperpace.times import SECOND, parse_duration
from parts.venues.windowed import Windowed, book

_UNITS = {"m": "min", "h": "hour", "d": "day", "w": "week"}


class Kucoin(Windowed):
    routes: Mapping = {
        "/api/{list:v3/currencies|v2/symbols|v1/market/allTickers}": Endpoint.MARKETS,
        "/api/v1/contracts/active": Endpoint.MARKETS,
        "/api/v1/timestamp": Endpoint.TIME,
        "/api/v1/{path:market/candles|kline/query}": Endpoint.BARS,
        "/api/v1/{path:market/orderbook/level2_20|level2/depth20}": Endpoint.QUOTES,
        "/api/v1/contract/funding-rates": Endpoint.FUNDING,
    }

    def id(self, market):
        return f"{market.base}{market.quote}M" if market.settle else "-".join(market[:2])

    def kind(self, request):
        return "spot" if "/market/" in request.path else "linear"

    def symbol(self, request):
        return request.query["symbol"]

    def interval(self, kind, length):
        if kind == "spot":
            return length[:-1] + _UNITS[length[-1]]
        return str(parse_duration(length) // (60 * SECOND))

    def asked_interval(self, request):
        return request.query.get("type") or request.query["granularity"]

    def page(self, request, begun, period, now):
        query = request.query
        if self.kind(request) == "spot":
            first, last = int(query["startAt"]) * SECOND, int(query["endAt"]) * SECOND - 1
            return between(begun, first, last)[-1500:]
        return between(begun, int(query["from"]), int(query["to"]))[:200]

    def bars(self, request, rows, period, now):
        if self.kind(request) != "spot":
            return _reply(rows)
        return _reply(
            [[str(r.time // SECOND), r.open, r.close, r.high, r.low, r.volume] for r in rows[::-1]]
        )

    def quotes(self, request, rows):
        return _reply(book(rows))

    def funding(self, request, settled):
        first, last = int(request.query["from"]), int(request.query["to"])
        rates = [
            {"symbol": self.id(market), "fundingRate": rate, "timepoint": time}
            for time, market, rate in reversed(settled)
            if first <= time <= last
        ]
        return _reply(rates[:100])

    def markets(self, request, markets):
        kind = {"symbols": "spot", "active": "linear"}.get(request.path.rpartition("/")[2])
        return _reply(
            [
                {"symbol": self.id(m), "baseCurrency": m.base, "quoteCurrency": m.quote}
                | {"settleCurrency": m.settle, "enableTrading": True, "status": "Open"}
                | {"isInverse": False, "nextFundingRateTime": 1}
                for m in markets
                if m.kind == kind
            ]
        )

    def time(self, now):
        return _reply(now)

    def unknown_symbol(self):
        return web.json_response({"code": "400100", "msg": "This pair is not provided at present"})

    def too_many_requests(self):
        return web.json_response({"code": "429000", "msg": "Too Many Requests"}, status=429)


def _reply(data):
    return {"code": "200000", "data": data}
