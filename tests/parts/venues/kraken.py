"""Kraken: those of the newest 720 bars that open after a time, in seconds. It takes no limit."""

from collections.abc import Mapping

from aiohttp import web

from paperpace.demo.venue import Endpoint, between, number
from paperpace.times import SECOND

_DEPTH = 720


class Kraken:
    routes: Mapping = {
        "/0/public/{list:Assets|AssetPairs}": Endpoint.MARKETS,
        "/0/public/Time": Endpoint.TIME,
        "/0/public/OHLC": Endpoint.BARS,
        "/0/public/Ticker": Endpoint.QUOTES,
    }

    def name(self, market, period):
        return market.base + market.quote, str(period // (60 * SECOND))

    def wanted(self, request):
        return request.query.get("pair", ""), request.query.get("interval", "1")

    def page(self, request, begun, period, now):
        return between(begun[-_DEPTH:], number(request, "since", 0) * SECOND + 1, now)

    def bars(self, request, rows, period, now):
        written = [[row.time // SECOND, *row.prices, row.close, row.volume, 1] for row in rows]
        committed = max((row.time for row in rows if row.time + period <= now), default=0)
        return _reply({request.query["pair"]: written, "last": committed // SECOND})

    def is_about(self, request, market):
        return market.base + market.quote in request.query["pair"].split(",")

    def quotes(self, request, rows):
        return _reply(
            {
                m.base + m.quote: {"b": [bid, "1", "1"], "a": [ask, "1", "1"]}
                for _, m, bid, ask in rows
            }
        )

    def markets(self, request, markets):
        pairs = {
            b + q: {"altname": b + q, "base": b, "quote": q, "status": "online", "fees": [[0, 0.4]]}
            for b, q, *_ in markets
        }
        return _reply(pairs if request.match_info["list"] == "AssetPairs" else {})

    def time(self, now):
        return _reply({"unixtime": now // SECOND})

    def unknown_symbol(self):
        return web.json_response({"error": ["EQuery:Unknown asset pair"]})

    def too_many_requests(self):
        return web.json_response({"error": ["EGeneral:Too many requests"]})


def _reply(result):
    return {"error": [], "result": result}
