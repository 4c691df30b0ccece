"""HTX: bars from a time on. Given a size, a contract gives its newest and ignores the times."""

from collections.abc import Mapping

from aiohttp import web

from paperpace.demo.venue import Endpoint, between, number
from paperpace.times import SECOND
from parts.venues.windowed import Windowed, book

_INTERVALS = {"1m": "1min", "1h": "60min", "1d": "1day", "1w": "1week"}
_UNUSED = {"contract_code": "X-USD", "symbol": "X", "contract_status": 1}


class Htx(Windowed):
    routes: Mapping = {
        "/{list:v2/reference/currencies|v1/common/symbols}": Endpoint.MARKETS,
        "/{list:(linear-swap-api|swap-api|api)/v1/[a-z]+_contract_info}": Endpoint.MARKETS,
        "/v1/common/timestamp": Endpoint.TIME,
        "/{path:market/history/candles|linear-swap-ex/market/history/kline}": Endpoint.BARS,
        "/{path:market/depth|linear-swap-ex/market/depth}": Endpoint.QUOTES,
        "/v5/market/funding_rate_history": Endpoint.FUNDING,
    }

    def id(self, market):
        return "-".join(market[:2]) if market.settle else "".join(market[:2]).lower()

    def kind(self, request):
        return "linear" if "contract_code" in request.query else "spot"

    def symbol(self, request):
        return request.query.get("contract_code") or request.query["symbol"]

    def interval(self, kind, length):
        return _INTERVALS[length]

    def asked_interval(self, request):
        return request.query["period"]

    def page(self, request, begun, period, now):
        first, last = number(request, "from", 0), number(request, "to", now // SECOND)
        span = between(begun, first * SECOND, last * SECOND)
        if self.kind(request) == "spot":
            return span[: min(number(request, "size", 150), 1000)]
        return begun[-int(request.query["size"]) :] if "size" in request.query else span[-2000:]

    def bars(self, request, rows, period, now):
        return _reply(
            [row._asdict() | {"id": row.time // SECOND, "amount": row.volume} for row in rows]
        )

    def quotes(self, request, rows):
        return {"status": "ok", "tick": book(rows)}

    def funding(self, request, settled):
        first, last = number(request, "start_time", 0), int(request.query["end_time"])
        rates = [
            {"contract_code": self.id(market), "funding_rate": rate, "funding_time": str(time)}
            for time, market, rate in reversed(settled)
            if first <= time <= last
        ]
        return {"code": 200, "data": rates[: number(request, "limit", 10)]}

    def markets(self, request, markets):
        """ccxt refuses an empty list of any type."""
        if request.path.endswith("currencies"):
            return _reply([])
        if request.path.endswith("symbols"):
            pairs = [("x", "usd"), *(m[:2] for m in markets if not m.settle)]
            return _reply(
                [
                    {"base-currency": b.lower(), "quote-currency": q.lower(), "state": "online"}
                    for b, q in pairs
                ]
            )
        if request.path.startswith("/linear"):
            codes = ["X-USDT", *(self.id(m) for m in markets if m.settle)]
            return _reply(
                [
                    _UNUSED
                    | {"contract_code": c, "symbol": c.split("-")[0], "business_type": "swap"}
                    for c in codes
                ]
            )
        dated = {
            "contract_code": "X300101",
            "delivery_date": "20300101",
            "delivery_time": "1893456000000",
        }
        return _reply([_UNUSED if request.path.startswith("/swap") else _UNUSED | dated])

    def time(self, now):
        return _reply(now)

    def unknown_symbol(self):
        error = {"status": "error", "err-code": "invalid-parameter", "err-msg": "invalid symbol"}
        return web.json_response(error)

    def too_many_requests(self):
        return web.json_response({"status": "error", "err-code": "too-many-request"}, status=429)


def _reply(data):
    return {"status": "ok", "data": data}
