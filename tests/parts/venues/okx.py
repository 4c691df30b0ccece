"""OKX: the newest bars of a fixed window, newest first. Old bars have an endpoint of their own."""

from collections.abc import Mapping

from aiohttp import web

from paperpace.demo.venue import Endpoint, between, number
from paperpace.times import DAY, format_duration

_HISTORY = "/api/v5/market/history-candles"
_DEFAULT_LIMIT, _MAX_LIMIT, _RECENT = 100, 300, 1440


class Okx:
    routes: Mapping = {
        "/api/v5/public/instruments": Endpoint.MARKETS,
        "/api/v5/public/time": Endpoint.TIME,
        "/api/v5/market/candles": Endpoint.BARS,
        _HISTORY: Endpoint.BARS,
        "/api/v5/market/tickers": Endpoint.QUOTES,
        "/api/v5/public/funding-rate-history": Endpoint.FUNDING,
    }

    def name(self, market, period):
        length = format_duration(period)
        interval = length if length.endswith("m") else length.upper()
        return _instrument(market), interval + ("utc" if period >= DAY // 4 else "")

    def wanted(self, request):
        return request.query.get("instId", ""), request.query.get("bar", "1m")

    def page(self, request, begun, period, now):
        offered = begun if request.path == _HISTORY else begun[-_RECENT:]
        first, last = number(request, "before", 0) + 1, number(request, "after", now + 1) - 1
        limit = min(number(request, "limit", _DEFAULT_LIMIT), _MAX_LIMIT)
        return between(offered, first, last)[-limit:]

    def bars(self, request, rows, period, now):
        def written(row):
            confirmed = "1" if row.time + period <= now else "0"
            return [str(row.time), *row.prices, row.volume, row.volume, "0", confirmed]

        return _reply([written(row) for row in reversed(rows)])

    def is_about(self, request, market):
        listed = _listed(market)
        return all(
            request.query.get(key, listed[key]) == listed[key] for key in ("instType", "instId")
        )

    def quotes(self, request, rows):
        return _reply(
            [
                _listed(m) | {"bidPx": bid, "askPx": ask, "ts": str(time)}
                for time, m, bid, ask in rows
            ]
        )

    def funding(self, request, settled):
        first, last = number(request, "before", 0), number(request, "after", 10**13)
        written = [
            _listed(market)
            | {"fundingRate": "0.05", "realizedRate": rate, "fundingTime": str(time)}
            for time, market, rate in reversed(settled)
            if first < time < last
        ]
        return _reply(written[: min(number(request, "limit", 100), 100)])

    def markets(self, request, markets):
        listed = map(_listed, markets)
        return _reply([m for m in listed if m["instType"] == request.query.get("instType")])

    def time(self, now):
        return _reply([{"ts": str(now)}])

    def unknown_symbol(self):
        return web.json_response(_reply([], "51001", "Instrument ID does not exist"))

    def too_many_requests(self):
        return web.json_response(_reply([], "50011", "Too Many Requests"), status=429)


def _reply(data, code="0", message=""):
    return {"code": code, "msg": message, "data": data}


def _instrument(market):
    return f"{market.base}-{market.quote}" + ("-SWAP" if market.settle else "")


def _listed(market):
    base, quote, settle, _ = market
    swap = {"instType": "SWAP", "uly": f"{base}-{quote}", "settleCcy": settle}
    spot = {"instType": "SPOT", "baseCcy": base, "quoteCcy": quote}
    return {"instId": _instrument(market), "state": "live"} | (swap if settle else spot)
