"""Bitget: the newest bars of a window. Old bars come 200 at most, and a contract's 90 days."""

from collections.abc import Mapping

from aiohttp import web

from paperpace.demo.venue import Endpoint, number
from paperpace.times import DAY
from parts.venues.windowed import Windowed, numbered


class Bitget(Windowed):
    routes: Mapping = {
        "/api/{list:v2/spot/public/(coins|symbols)|v2/margin/currencies}": Endpoint.MARKETS,
        "/api/{list:v2/mix/market/contracts|v3/market/instruments}": Endpoint.MARKETS,
        "/api/v2/public/time": Endpoint.TIME,
        "/api/v2/{kind}/market/{age:candles|history-candles}": Endpoint.BARS,
        "/api/v2/{kind}/market/tickers": Endpoint.QUOTES,
        "/api/v2/{kind}/market/history-fund-rate": Endpoint.FUNDING,
    }

    def kind(self, request):
        return "spot" if request.match_info["kind"] == "spot" else "linear"

    def symbol(self, request):
        return request.query.get("symbol", "")

    def interval(self, kind, length):
        if length in ("6h", "12h") or length[-1] in "dw":
            return f"{length.upper()}utc"
        return length.replace("m", "min") if kind == "spot" else length.replace("h", "H")

    def asked_interval(self, request):
        return request.query["granularity"]

    def window(self, request, period, now):
        first, last = int(request.query["startTime"]), int(request.query["endTime"])
        if self.kind(request) != "spot" and last - first > 90 * DAY:
            raise web.HTTPBadRequest(text='{"code": "40017", "msg": "startTime and endTime"}')
        most = 1000 if request.match_info["age"] == "candles" else 200
        return first, last, min(number(request, "limit", 100), most)

    def bars(self, request, rows, period, now):
        return _reply([[str(row.time), *row.prices, row.volume, row.volume] for row in rows])

    def quotes(self, request, rows):
        return _reply(
            [
                {"symbol": self.id(market), "bidPr": bid, "askPr": ask, "ts": str(time)}
                | ({"markPrice": ask} if market.settle else {})
                for time, market, bid, ask in rows
            ]
        )

    def funding(self, request, settled):
        page = numbered(settled, number(request, "pageNo", 1), number(request, "pageSize", 20))
        return _reply(
            [{"symbol": self.id(m), "fundingRate": r, "fundingTime": str(t)} for t, m, r in page]
        )

    def markets(self, request, markets):
        spot = request.path.endswith("symbols")
        linear = request.query.get("productType") == "USDT-FUTURES"
        return _reply([self._listed(m) for m in markets if (linear if m.settle else spot)])

    def time(self, now):
        return _reply({"serverTime": str(now)})

    def unknown_symbol(self):
        return web.json_response({"code": "40034", "msg": "Parameter does not exist"}, status=400)

    def too_many_requests(self):
        return web.json_response({"code": "429", "msg": "Too Many Requests"}, status=429)

    def _listed(self, market):
        listed = {"symbol": self.id(market), "baseCoin": market.base, "quoteCoin": market.quote}
        if not market.settle:
            return listed | {"status": "online", "pricePrecision": "2", "quantityPrecision": "2"}
        places = dict.fromkeys(["pricePlace", "volumePlace", "priceEndStep", "sizeMultiplier"], "1")
        contract = {"symbolType": "perpetual", "supportMarginCoins": [market.settle]}
        return listed | places | contract | {"symbolStatus": "normal"}


def _reply(data):
    return {"code": "00000", "msg": "success", "data": data}
