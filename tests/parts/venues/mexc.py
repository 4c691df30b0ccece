"""MEXC: the oldest 500 spot bars of a window, and the newest 2,000 of a contract's."""

from collections.abc import Mapping

from aiohttp import web

from paperpace.demo.venue import Endpoint, between, number
from paperpace.times import SECOND
from parts.venues.windowed import Windowed, book, numbered

_CONTRACT = "/api/v1/contract"
_INTERVALS = {"1m": ("1m", "Min1"), "1h": ("60m", "Min60"), "1d": ("1d", "Day1")}
_INTERVALS["1w"] = ("1W", "Week1")


class Mexc(Windowed):
    routes: Mapping = {
        "/api/v3/exchangeInfo": Endpoint.MARKETS,
        f"{_CONTRACT}/detail": Endpoint.MARKETS,
        "/api/v3/time": Endpoint.TIME,
        "/api/v3/klines": Endpoint.BARS,
        _CONTRACT + "/kline/{symbol}": Endpoint.BARS,
        "/api/v3/depth": Endpoint.QUOTES,
        _CONTRACT + "/depth/{symbol}": Endpoint.QUOTES,
        f"{_CONTRACT}/funding_rate/history": Endpoint.FUNDING,
    }

    def id(self, market):
        return ("_" if market.settle else "").join(market[:2])

    def kind(self, request):
        return "linear" if request.path.startswith(_CONTRACT) else "spot"

    def symbol(self, request):
        return request.match_info.get("symbol") or request.query["symbol"]

    def interval(self, kind, length):
        return _INTERVALS[length][kind != "spot"]

    def asked_interval(self, request):
        return request.query["interval"]

    def page(self, request, begun, period, now):
        if self.kind(request) == "spot":
            span = between(begun, number(request, "startTime", 0), number(request, "endTime", now))
            return span[: min(number(request, "limit", 500), 500)]
        first, last = number(request, "start", 0), number(request, "end", now // SECOND)
        return between(begun, first * SECOND, last * SECOND)[-2000:]

    def bars(self, request, rows, period, now):
        if self.kind(request) == "spot":
            return [[*row, row.time + period, row.volume] for row in rows]
        seconds = [row._replace(time=row.time // SECOND) for row in rows]
        names = ("time", "open", "high", "low", "close", "vol")
        return _reply({name: [row[n] for row in seconds] for n, name in enumerate(names)})

    def quotes(self, request, rows):
        return book(rows) if self.kind(request) == "spot" else _reply(book(rows))

    def funding(self, request, settled):
        page = numbered(settled, number(request, "page_num", 1), number(request, "page_size", 20))
        rates = [{"symbol": self.id(m), "fundingRate": r, "settleTime": t} for t, m, r in page]
        return _reply({"resultList": rates})

    def markets(self, request, markets):
        listed = [
            {"symbol": self.id(m), "status": "1", "isSpotTradingAllowed": True, "state": 0}
            | {"baseAsset": m.base, "quoteAsset": m.quote}
            | {"baseCoin": m.base, "quoteCoin": m.quote, "settleCoin": m.settle}
            for m in markets
            if m.kind == self.kind(request)
        ]
        return {"symbols": listed} if self.kind(request) == "spot" else _reply(listed)

    def time(self, now):
        return {"serverTime": now}

    def unknown_symbol(self):
        return web.json_response({"code": -1121, "msg": "Invalid symbol."}, status=400)

    def too_many_requests(self):
        return web.json_response({"code": 429, "msg": "Too Many Requests"}, status=429)


def _reply(data):
    return {"success": True, "code": 0, "data": data}
