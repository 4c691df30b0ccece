"""The only door to an exchange: three public read calls, on a client with no credentials."""

import asyncio
import math
import re
from collections.abc import Awaitable, Callable, Hashable, Mapping
from functools import partial
from http import HTTPStatus
from typing import Any
from urllib.parse import urlsplit

import ccxt.async_support as ccxt
import structlog

from paperpace.clock import Clock
from paperpace.config.settings import ExchangeSettings
from paperpace.errors import InputError
from paperpace.exchange.clock import ExchangeClock
from paperpace.exchange.errors import FeedError, feed_error, kind_of_status
from paperpace.exchange.markets import Markets
from paperpace.exchange.outage import Outage
from paperpace.exchange.quirks import VENUES, Venue
from paperpace.exchange.rate_limit import PausedError, RateLimit
from paperpace.exchange.rows import parse_rows
from paperpace.health import ErrorKind, ExchangeHealth
from paperpace.logs import Reminders
from paperpace.stream import Stream
from paperpace.times import SECOND, format_time
from paperpace_strategies.choices import unknown
from paperpace_strategies.features.bars import Bars

log = structlog.get_logger(__name__)

_SMALLEST_PAGE, _LARGEST_PAGE = 100, 1000
_BAN_SECONDS = 30  # A longer pause is told to the user.
_FAR_FUTURE = 10**13  # A later time is in the wrong unit.
_TIMEFRAME = re.compile(r"\d+[smhd]|1w")


def check_exchange(name: str) -> None:
    if name not in ccxt.exchanges:
        raise InputError(unknown("exchange", name, ccxt.exchanges))


class Exchange:
    """Shared by all streams of one exchange. Failed calls raise `FeedError`, and are counted."""

    def __init__(self, name: str, settings: ExchangeSettings, clock: Clock) -> None:
        check_exchange(name)
        self._client = client = getattr(ccxt, name)()
        if not client.has.get("fetchOHLCV") or not client.timeframes:
            raise InputError(f"{name} offers no bars through ccxt; choose another exchange")
        self.venue = venue = VENUES.get(name, Venue())
        patience = settings.patience_seconds

        self.name = name
        self.settle = round(settings.settle_seconds * SECOND)
        self.patience = round((venue.patience_seconds if patience is None else patience) * SECOND)
        self.clock = ExchangeClock(clock, self._fetch_time if client.has["fetchTime"] else None)
        self.health = ExchangeHealth(clock_offset_seconds=lambda: self.clock.offset_seconds)
        self.longest_pause_seconds = math.inf
        """Calls fail rather than wait out a longer one."""
        self._rate_limit = RateLimit(clock, venue.burst_seconds)
        self._ban_ends = 0
        self._reminders = Reminders(clock)
        self._outage = Outage(clock)
        self._markets = Markets(client, lean=venue.lean_markets)
        self._loading = asyncio.Lock()

        client.throttle = self._throttle
        client.on_rest_response = self._inspect
        client.fetch = partial(self._insist_on_json, client.fetch)
        client.milliseconds = self.clock.now  # Some venues' requests are built from the time.
        client.seconds = lambda: self.clock.now() // SECOND
        if settings.proxy:
            client.httpsProxy = str(settings.proxy.get_secret_value())
        if settings.base_url:
            origin = str(settings.base_url).rstrip("/")
            client.urls["api"] = _moved(client.urls["api"], origin)

    async def close(self) -> None:
        await self._client.close()

    @property
    def ban(self) -> str | None:
        """While a long Retry-After holds all requests back, until when."""
        return str(self._paused(self._ban_ends)) if self.clock.now() < self._ban_ends else None

    @property
    def poll_seconds(self) -> float:
        """How much of the rate limit one short request for bars uses up."""
        return self._rate_limit.charge(self._seconds(self.venue.poll_cost))

    def check_timeframe(self, timeframe: str) -> None:
        offered = [name for name in self._client.timeframes if _TIMEFRAME.fullmatch(name)]
        if timeframe not in offered:
            raise InputError(unknown(f"{self.name} timeframe", timeframe, offered))

    async def check_symbol(self, symbol: str) -> None:
        """Load the markets of the symbol's type, once for all streams, and look for the symbol."""
        if self._markets.missing_types(symbol):
            async with self._loading:
                types = self._markets.missing_types(symbol)
                load = partial(self._markets.load, types)
                if types and not await self._call_in_turn("markets", load):
                    raise self.bad_reply("no markets are listed")
        if symbol not in self._markets.symbols:
            raise InputError(unknown(f"{self.name} symbol", symbol, self._markets.symbols))

    def page_size(self, symbol: str) -> int:
        """The most bars to ask for at once."""
        limit = self.venue.page_size or self._client.feature_value(symbol, "fetchOHLCV", "limit")
        return min(limit or _SMALLEST_PAGE, _LARGEST_PAGE)

    async def fetch_bars(self, stream: Stream, since: int, limit: int) -> Bars:
        """The valid bars in one reply, oldest first and each once. The last may be forming."""
        rows = await self._call_in_turn(
            stream, lambda: self._client.fetch_ohlcv(stream.symbol, stream.timeframe, since, limit)
        )
        bars, rejected = parse_rows(rows)
        if rejected:
            self.bad_reply(f"{rejected} of {len(rows)} {stream.symbol} rows are invalid")
            if len(rows) >= limit:  # ccxt may have cut off a row that contradicts the last.
                bars = bars[bars["time"] != rows[-1][0]]
        return bars

    def bad_reply(self, detail: str) -> FeedError:
        """Count and log a fault in a reply. Raise the result if the rest of it is of no use."""
        return self._counted(FeedError(self.name, ErrorKind.BAD_REPLY, detail))

    async def _fetch_time(self) -> int:
        time = await self._call(self._client.fetch_time())
        if not isinstance(time, int) or not 0 < time < _FAR_FUTURE:
            raise self.bad_reply("the time is missing")
        return time

    async def _call_in_turn(self, caller: Hashable, request: Callable[[], Awaitable[Any]]) -> Any:
        await self._outage.turn(caller)
        try:
            reply = await self._call(request())
        except FeedError as error:
            self._outage.failed(caller, error.kind)
            raise
        self._outage.succeeded(caller)
        return reply

    async def _call(self, request: Awaitable[Any]) -> Any:
        try:
            reply = await request
        except Exception as cause:
            raise self._counted(feed_error(self.name, cause)) from None
        self._rate_limit.accepted()
        return reply

    def _seconds(self, cost: float) -> float:
        """ccxt counts costs in units of the exchange's `rateLimit`."""
        seconds: float = cost * self._client.rateLimit / SECOND
        return seconds

    async def _throttle(self, cost: float) -> None:
        try:
            await self._rate_limit.wait(self._seconds(cost), self.longest_pause_seconds)
        except PausedError:
            raise self._paused(self._pause_ends()) from None

    def _pause_ends(self) -> int:
        return self.clock.now() + round(self._rate_limit.pause_seconds * SECOND)

    def _paused(self, until: int) -> FeedError:
        return FeedError(self.name, ErrorKind.RATE_LIMITED, f"none until {format_time(until)}")

    def _obey(self, retry_after: str) -> None:
        self._rate_limit.obey(retry_after, self.clock.now() / SECOND)
        if self._rate_limit.pause_seconds > _BAN_SECONDS:
            known, self._ban_ends = self.ban, self._pause_ends()
            if not known:
                log.warning(self.ban, exchange=self.name)

    def _inspect(
        self,
        status: int,
        reason: str,
        url: str,
        method: str,
        headers: Mapping[str, str],
        body: str,
        *request: object,
    ) -> str:
        """See each reply before ccxt does: its exceptions carry neither status nor headers."""
        for header, value in headers.items():
            if header.lower() == "retry-after":
                self._obey(value)
        if status == HTTPStatus.FORBIDDEN and self.venue.bans_with_403:
            self._rate_limit.refused()
        if kind := kind_of_status(status):
            raise FeedError(self.name, kind, f"HTTP {status}")
        return body.strip()

    async def _insist_on_json(self, fetch: Callable[..., Awaitable[Any]], *request: object) -> Any:
        """ccxt would read an error page or a broken body as "no bars", which looks like a gap."""
        reply = await fetch(*request)
        if not isinstance(reply, dict | list) and not str(reply).isdigit():
            raise FeedError(self.name, ErrorKind.BAD_REPLY, "it is not JSON")
        return reply

    def _counted(self, error: FeedError) -> FeedError:
        self.health.errors[error.kind] += 1
        if error.kind is ErrorKind.RATE_LIMITED:
            self._rate_limit.refused()
        if self._reminders.due(error.kind):
            log.warning(f"{error}; retrying", exchange=self.name, kind=error.kind.value)
        return error


def _moved(urls: Any, origin: str) -> Any:
    """Replace the scheme and host of each URL in ccxt's nested table, keeping the path."""
    if isinstance(urls, dict):
        return {key: _moved(url, origin) for key, url in urls.items()}
    return origin + urlsplit(urls).path if isinstance(urls, str) else urls
