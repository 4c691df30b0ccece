"""Coinbase: every bar of a fixed window, in seconds and newest first. A long window is refused."""

from collections.abc import Mapping

from aiohttp import web

from paperpace.demo.venue import Endpoint, between, number
from paperpace.times import SECOND, format_duration, format_time

_PRODUCTS = "/api/v3/brokerage/market/products"
_LONGEST_WINDOW = 350
_GRANULARITIES = {
    "1m": "ONE_MINUTE",
    "5m": "FIVE_MINUTE",
    "15m": "FIFTEEN_MINUTE",
    "30m": "THIRTY_MINUTE",
    "1h": "ONE_HOUR",
    "2h": "TWO_HOUR",
    "6h": "SIX_HOUR",
    "1d": "ONE_DAY",
}


class Coinbase:
    routes: Mapping = {
        _PRODUCTS: Endpoint.MARKETS,
        "/v2/time": Endpoint.TIME,
        _PRODUCTS + "/{product}/candles": Endpoint.BARS,
        "/api/v3/brokerage/market/product_book": Endpoint.QUOTES,
    }

    def name(self, market, period):
        return f"{market.base}-{market.quote}", _GRANULARITIES[format_duration(period)]

    def wanted(self, request):
        return request.match_info["product"], request.query.get("granularity", "")

    def page(self, request, begun, period, now):
        first, last = (number(request, end, 0) * SECOND for end in ("start", "end"))
        if first > now or not 0 < last - first < _LONGEST_WINDOW * period:
            raise web.HTTPBadRequest(text="start and end are invalid")
        return between(begun, first, last)

    def bars(self, request, rows, period, now):
        def written(row):
            values = row._asdict()
            return {"start": str(values.pop("time") // SECOND), **values}

        return {"candles": [written(row) for row in reversed(rows)]}

    def is_about(self, request, market):
        return request.query["product_id"] == f"{market.base}-{market.quote}"

    def quotes(self, request, rows):
        book = {"bids": [], "asks": []}
        for time, _, bid, ask in rows:
            book["time"] = format_time(time)
            book["bids"].append({"price": bid, "size": "1"})
            book["asks"].append({"price": ask, "size": "1"})
        return {"pricebook": book}

    def markets(self, request, markets):
        spot = request.query.get("product_type", "SPOT") == "SPOT"
        return {"products": [_listed(market) for market in markets if spot]}

    def time(self, now):
        return {"data": {"epoch": now // SECOND}}

    def unknown_symbol(self):
        error = {"error": "INVALID_ARGUMENT", "message": "ProductID is invalid"}
        return web.json_response(error, status=400)

    def too_many_requests(self):
        return web.json_response({"error": "rate_limit_exceeded"}, status=429)


def _listed(market):
    return {
        "product_id": f"{market.base}-{market.quote}",
        "base_currency_id": market.base,
        "quote_currency_id": market.quote,
        "product_type": "SPOT",
    }
