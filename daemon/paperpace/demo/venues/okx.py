"""OKX: the newest bars of a fixed window, newest first. Old bars have an endpoint of their own."""

from collections.abc import Mapping, Sequence

from aiohttp import web

from paperpace.demo.venues.venue import Endpoint, Market, Row, between, number
from paperpace.times import DAY, format_duration
from paperpace_strategies.features.bars import Bars

_HISTORY = "/api/v5/market/history-candles"
_DEFAULT_LIMIT, _MAX_LIMIT, _RECENT = 100, 300, 1440


class Okx:
    routes: Mapping[str, Endpoint] = {
        "/api/v5/public/instruments": Endpoint.MARKETS,
        "/api/v5/public/time": Endpoint.TIME,
        "/api/v5/market/candles": Endpoint.BARS,
        _HISTORY: Endpoint.BARS,
    }

    def name(self, market: Market, period: int) -> tuple[str, ...]:
        length = format_duration(period)
        interval = length if length.endswith("m") else length.upper()
        return _instrument(market), interval + ("utc" if period >= DAY // 4 else "")

    def wanted(self, request: web.Request) -> tuple[str, ...]:
        return request.query.get("instId", ""), request.query.get("bar", "1m")

    def page(self, request: web.Request, begun: Bars, period: int, now: int) -> Bars:
        offered = begun if request.path == _HISTORY else begun[-_RECENT:]
        first, last = number(request, "before", 0) + 1, number(request, "after", now + 1) - 1
        limit = min(number(request, "limit", _DEFAULT_LIMIT), _MAX_LIMIT)
        return between(offered, first, last)[-limit:]

    def bars(self, request: web.Request, rows: Sequence[Row], period: int, now: int) -> object:
        def written(row: Row) -> object:
            confirmed = "1" if row.time + period <= now else "0"
            return [str(row.time), *row.prices, row.volume, row.volume, "0", confirmed]

        return _reply([written(row) for row in reversed(rows)])

    def markets(self, request: web.Request, markets: Sequence[Market]) -> object:
        listed = map(_listed, markets)
        return _reply([m for m in listed if m["instType"] == request.query.get("instType")])

    def time(self, now: int) -> object:
        return _reply([{"ts": str(now)}])

    def unknown_symbol(self) -> web.Response:
        return web.json_response(_reply([], "51001", "Instrument ID does not exist"))

    def too_many_requests(self) -> web.Response:
        return web.json_response(_reply([], "50011", "Too Many Requests"), status=429)


def _reply(data: Sequence[object], code: str = "0", message: str = "") -> object:
    return {"code": code, "msg": message, "data": data}


def _instrument(market: Market) -> str:
    return f"{market.base}-{market.quote}" + ("-SWAP" if market.settle else "")


def _listed(market: Market) -> dict[str, str]:
    base, quote, settle = market
    swap = {"instType": "SWAP", "uly": f"{base}-{quote}", "settleCcy": settle}
    spot = {"instType": "SPOT", "baseCcy": base, "quoteCcy": quote}
    return {"instId": _instrument(market), "state": "live"} | (swap if settle else spot)
