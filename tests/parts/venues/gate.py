"""Gate: every bar of a window, in seconds. One that starts over 10,000 bars ago is refused."""

from collections.abc import Mapping

from aiohttp import web

from paperpace.demo.venue import Endpoint, number
from paperpace.times import SECOND
from parts.venues.windowed import Windowed

_MARKET = "/api/v4/{kind:spot|futures/usdt}"


class Gate(Windowed):
    separator = "_"
    routes: Mapping = {
        "/api/v4/{list:.*/(currencies|currency_pairs|contracts|underlyings)}": Endpoint.MARKETS,
        "/api/v4/spot/time": Endpoint.TIME,
        f"{_MARKET}/candlesticks": Endpoint.BARS,
        f"{_MARKET}/tickers": Endpoint.QUOTES,
        f"{_MARKET}/funding_rate": Endpoint.FUNDING,
    }

    def kind(self, request):
        return "spot" if request.match_info["kind"] == "spot" else "linear"

    def symbol(self, request):
        return request.query.get("contract") or request.query.get("currency_pair", "")

    def interval(self, kind, length):
        return length.replace("1w", "7d")

    def asked_interval(self, request):
        return request.query["interval"]

    def window(self, request, period, now):
        first, last = (int(request.query[end]) * SECOND for end in ("from", "to"))
        if first < now - 10_000 * period or last - first >= 1000 * period:
            text = '{"label": "INVALID_PARAM_VALUE", "message": "Candlestick too long ago."}'
            raise web.HTTPBadRequest(text=text)
        return first, last, 1000

    def bars(self, request, rows, period, now):
        if self.kind(request) == "spot":
            return [
                [str(r.time // SECOND), "0", r.close, r.high, r.low, r.open, r.volume] for r in rows
            ]
        return [dict(zip("tohlcv", (r.time // SECOND, *r[1:]), strict=True)) for r in rows]

    def quotes(self, request, rows):
        return [
            {"highest_bid": bid, "lowest_ask": ask}
            | (
                {"contract": self.id(m), "mark_price": ask}
                if m.settle
                else {"currency_pair": self.id(m)}
            )
            for _, m, bid, ask in rows
        ]

    def funding(self, request, settled):
        first, last = int(request.query["from"]), int(request.query["to"])
        rates = [{"t": row.time // SECOND, "r": row.rate} for row in reversed(settled)]
        return [rate for rate in rates if first <= rate["t"] <= last][
            : number(request, "limit", 100)
        ]

    def markets(self, request, markets):
        if request.path.endswith("spot/currency_pairs"):
            return [{"id": self.id(m), "trade_status": "tradable"} for m in markets if not m.settle]
        contracts = request.path.endswith("futures/usdt/contracts")
        return [{"name": self.id(m)} for m in markets if m.settle and contracts]

    def time(self, now):
        return {"server_time": now}

    def unknown_symbol(self):
        return web.json_response({"label": "INVALID_CURRENCY_PAIR", "message": "no"}, status=400)

    def too_many_requests(self):
        return web.json_response({"label": "TOO_MANY_REQUESTS", "message": "slow"}, status=429)
