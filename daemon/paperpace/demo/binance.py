"""Binance, spot and futures: the oldest bars from a start time on, reaching past any gap."""

import json
import sys
from collections.abc import Mapping, Sequence

from aiohttp import web

from paperpace.demo.venue import BarRow, Endpoint, FundingRow, Listing, QuoteRow, between, number
from paperpace.times import format_duration
from paperpace_strategies.features.bars import Bars

_KINDS = {"api/v3": "spot", "fapi/v1": "linear", "dapi/v1": "inverse"}
_API = "/{api:" + "|".join(_KINDS) + "}"
_DEFAULT_LIMIT, _MAX_LIMIT = 500, 1000


class Binance:
    routes: Mapping[str, Endpoint] = {
        f"{_API}/exchangeInfo": Endpoint.MARKETS,
        f"{_API}/time": Endpoint.TIME,
        f"{_API}/klines": Endpoint.BARS,
        f"{_API}/ticker/bookTicker": Endpoint.QUOTES,
        f"{_API}/fundingRate": Endpoint.FUNDING,
    }

    def name(self, market: Listing, period: int) -> tuple[str, ...]:
        return market.kind, _id(market), format_duration(period)

    def wanted(self, request: web.Request) -> tuple[str, ...]:
        return _kind(request), request.query.get("symbol", ""), request.query.get("interval", "")

    def page(self, request: web.Request, begun: Bars, period: int, now: int) -> Bars:
        limit = min(number(request, "limit", _DEFAULT_LIMIT), _MAX_LIMIT)
        span = between(begun, number(request, "startTime", 0), number(request, "endTime", now))
        return span[:limit] if "startTime" in request.query else span[-limit:]

    def bars(self, request: web.Request, rows: Sequence[BarRow], period: int, now: int) -> object:
        return [[*row, row.time + period - 1, row.volume, 0, "0", "0", "0"] for row in rows]

    def is_about(self, request: web.Request, market: Listing) -> bool:
        query = request.query
        named = [query["symbol"]] if "symbol" in query else json.loads(query.get("symbols", "[]"))
        return market.kind == _kind(request) and (not named or _id(market) in named)

    def quotes(self, request: web.Request, rows: Sequence[QuoteRow]) -> object:
        written = [
            {"symbol": _id(row.market), "bidPrice": row.bid, "askPrice": row.ask}
            | {"bidQty": "1", "askQty": "1"}
            | ({"time": row.time} if row.market.settle else {})
            for row in rows
        ]
        return written[0] if written and "symbol" in request.query else written

    def funding(self, request: web.Request, settled: Sequence[FundingRow]) -> object:
        first, last = number(request, "startTime", 0), number(request, "endTime", sys.maxsize)
        return [
            {"symbol": _id(row.market), "fundingTime": row.time, "fundingRate": row.rate}
            for row in settled
            if first <= row.time <= last
        ][: min(number(request, "limit", _DEFAULT_LIMIT), _MAX_LIMIT)]

    def markets(self, request: web.Request, markets: Sequence[Listing]) -> object:
        return {"symbols": [_listed(m) for m in markets if m.kind == _kind(request)]}

    def time(self, now: int) -> object:
        return {"serverTime": now}

    def unknown_symbol(self) -> web.Response:
        return web.json_response({"code": -1121, "msg": "Invalid symbol."}, status=400)

    def too_many_requests(self) -> web.Response:
        return web.json_response({"code": -1003, "msg": "Too many requests."}, status=429)


def _kind(request: web.Request) -> str:
    return _KINDS[request.match_info["api"]]


def _id(market: Listing) -> str:
    return market.base + market.quote


def _listed(market: Listing) -> object:
    base, quote, settle, active = market
    spot = {"symbol": _id(market), "baseAsset": base, "quoteAsset": quote}
    spot["status"] = "TRADING" if active else "BREAK"
    return spot | {"contractType": "PERPETUAL", "marginAsset": settle} if settle else spot
