"""Hyperliquid's perpetuals: those of the newest 5,000 bars that are in a window, by POST."""

from collections.abc import Mapping

from aiohttp import web

from paperpace.demo.stand_in import StandIn
from paperpace.demo.venue import Endpoint, between
from parts.venues.windowed import Windowed

_BODY = web.RequestKey("body", dict)
_ENDPOINTS = {
    "exchangeStatus": Endpoint.TIME,
    "candleSnapshot": Endpoint.BARS,
    "l2Book": Endpoint.QUOTES,
    "fundingHistory": Endpoint.FUNDING,
}


class StandInThatReadsPosts(StandIn):
    async def _answer(self, venue, endpoint, request):
        if request.method == "POST":
            body = await request.json()
            request[_BODY] = body | body.get("req", {})
            endpoint = _ENDPOINTS.get(body["type"], endpoint)
        return await super()._answer(venue, endpoint, request)


class Hyperliquid(Windowed):
    routes: Mapping = {"/info": Endpoint.MARKETS}

    def id(self, market):
        return market.base

    def kind(self, request):
        return "linear"

    def symbol(self, request):
        return request[_BODY]["coin"]

    def interval(self, kind, length):
        return length

    def asked_interval(self, request):
        return request[_BODY]["interval"]

    def page(self, request, begun, period, now):
        return between(begun[-5000:], request[_BODY]["startTime"], request[_BODY]["endTime"])

    def bars(self, request, rows, period, now):
        return [dict(zip("tohlcv", row, strict=True)) for row in rows]

    def quotes(self, request, rows):
        return {"levels": [[{"px": row[side], "sz": "1"} for row in rows] for side in (2, 3)]}

    def funding(self, request, settled):
        first, last = request[_BODY]["startTime"], request[_BODY]["endTime"]
        return [{"fundingRate": r, "time": t} for t, _, r in settled if first <= t <= last][:500]

    def markets(self, request, markets):
        universe = [{"name": market.base, "szDecimals": 2} for market in markets]
        return {
            "spotMeta": {"tokens": []},
            "metaAndAssetCtxs": [{"universe": universe}, [{"markPx": "100"}] * len(markets)],
        }.get(request[_BODY]["type"], [])

    def time(self, now):
        return {"time": now}

    def unknown_symbol(self):
        return web.json_response({"status": "err", "response": "Unknown coin"})

    def too_many_requests(self):
        return web.json_response(None, status=429)
