"""The only door to an exchange: a few public read calls, on a client with no credentials."""

import asyncio
import re
from collections.abc import Awaitable, Callable, Hashable
from contextlib import suppress
from functools import partial
from typing import Any

import ccxt.async_support as ccxt

from paperpace.clock import Clock
from paperpace.config.settings import ExchangeSettings
from paperpace.errors import InputError
from paperpace.exchange.errors import FeedError
from paperpace.exchange.funding import Funding, FundingHistory
from paperpace.exchange.markets import Markets, MarketTerms, market_types
from paperpace.exchange.outage import OutageBackoff
from paperpace.exchange.quotes import Quote, QuoteFault, Quotes
from paperpace.exchange.rows import parse_rows
from paperpace.exchange.transport import Transport
from paperpace.health import ErrorKind
from paperpace.stream import Stream
from paperpace.times import SECOND
from paperpace_strategies.choices import unknown
from paperpace_strategies.features.bars import Bars

_SMALLEST_PAGE, _LARGEST_PAGE = 100, 1000
_SHORTEST_SPAN = 10
_TIMEFRAME = re.compile(r"\d+[smhd]|1w")
_LOADS_BEFORE_UNKNOWN, _SECONDS_BETWEEN_LOADS = 2, 1


def check_exchange(name: str) -> None:
    if name not in ccxt.exchanges:
        raise InputError(unknown("exchange", name, ccxt.exchanges))


class Exchange:
    """Shared by all streams of one exchange. Failed calls raise `FeedError`, and are counted."""

    def __init__(self, name: str, settings: ExchangeSettings, clock: Clock) -> None:
        check_exchange(name)
        self.transport = transport = Transport(getattr(ccxt, name), settings, clock)
        self._client = client = transport.client
        if not client.has.get("fetchOHLCV") or not client.timeframes:
            raise InputError(f"{name} offers no bars through ccxt; choose another exchange")
        self.name, self.quirks = name, transport.quirks
        self.clock, self.health = transport.clock, transport.health
        patience = settings.patience_seconds
        self.settle = round(settings.settle_seconds * SECOND)
        self.patience = round(
            (self.quirks.patience_seconds if patience is None else patience) * SECOND
        )
        self._host_clock = clock
        self._outage = OutageBackoff(clock)
        self._markets = Markets(client, clock, lean=self.quirks.lean_markets)
        self._loading = asyncio.Lock()
        self._failed_loads: dict[frozenset[str], FeedError] = {}  # The last, by type of market.
        self._quotes = Quotes(transport, clock, lambda: self._bars_pending)
        self._funding = FundingHistory(transport, clock)
        self._bars_pending = 0
        self._longest_replies: dict[Stream, int] = {}  # In periods.

    async def close(self) -> None:
        self._quotes.cancel()
        await self._client.close()

    @property
    def ban(self) -> str | None:
        """While a long pause holds all requests back, until when."""
        return self.transport.ban

    @property
    def longest_pause_seconds(self) -> float:
        """Calls fail rather than wait out a longer one."""
        return self.transport.longest_pause_seconds

    @longest_pause_seconds.setter
    def longest_pause_seconds(self, seconds: float) -> None:
        self.transport.longest_pause_seconds = seconds

    def bad_reply(self, detail: str) -> FeedError:
        """Count and log a fault in a reply. Raise the result if the rest of it is of no use."""
        return self.transport.bad_reply(detail)

    def not_trading(self, symbol: str, detail: str) -> FeedError:
        error = FeedError(self.name, ErrorKind.REFUSED, detail, f"is not trading {symbol}")
        return self.transport.counted(error)

    def timeframes(self, symbol: str | None = None) -> list[str]:
        """Those that can be followed, on any market or on this one."""
        return [name for name in self._markets.timeframes(symbol) if _TIMEFRAME.fullmatch(name)]

    def check_timeframe(self, timeframe: str, symbol: str | None = None) -> None:
        if timeframe not in (offered := self.timeframes(symbol)):
            owner = f"{self.name} {symbol}" if timeframe in self.timeframes() else self.name
            raise InputError(unknown(f"{owner} timeframe", timeframe, offered))

    async def check_symbol(self, symbol: str) -> None:
        """Load the markets of the symbol's type, once for all streams, and look for the symbol."""
        markets = self._markets
        if symbol in markets.symbols:
            return
        types = market_types(symbol)
        earlier = self._failed_loads.get(types)
        async with self._loading:
            while symbol not in markets.symbols:
                # If each stream waited to fail in its turn, the last would seem well for hours.
                if (failure := self._failed_loads.get(types)) and failure is not earlier:
                    raise failure
                if markets.loads(symbol) >= _LOADS_BEFORE_UNKNOWN and not markets.is_old(symbol):
                    raise InputError(unknown(f"{self.name} symbol", symbol, markets.symbols))
                if markets.loads(symbol):
                    await self._host_clock.sleep(_SECONDS_BETWEEN_LOADS)
                await self._load_markets(symbol)

    def terms(self, symbol: str) -> MarketTerms:
        """Of a symbol that has been checked."""
        return self._markets.terms(symbol)

    async def is_inactive(self, symbol: str) -> bool:
        """Whether the market is delisted or suspended, by a list that is at most minutes old."""
        if self._markets.is_old(symbol) and not self._loading.locked():
            async with self._loading:
                with suppress(FeedError):
                    await self.transport.call(partial(self._markets.load, symbol))
        return self._markets.is_inactive(symbol)

    def page_size(self, stream: Stream) -> int:
        """The most bars to ask for at once."""
        if known := self.quirks.page(stream):
            return known
        declared = self._client.feature_value(stream.symbol, "fetchOHLCV", "limit")
        return min(declared or _SMALLEST_PAGE, _LARGEST_PAGE)

    def known_span(self, stream: Stream) -> int:
        """How many periods an empty page says anything about. ccxt declares too many for some."""
        return self.quirks.page(stream) or self._longest_replies.get(stream, _SHORTEST_SPAN)

    async def fetch_bars(self, stream: Stream, since: int, limit: int) -> Bars:
        """The valid bars in one reply, oldest first and each once. The last may be forming."""
        request = partial(self._client.fetch_ohlcv, stream.symbol, stream.timeframe, since)
        if self.quirks.contracts_by_window and not self.terms(stream.symbol).spot:
            request = partial(request, None, {"until": since + limit * stream.period - 1})
        else:
            request = partial(request, limit)
        self._bars_pending += 1
        try:
            rows = await self._call_in_turn(stream, request, history=True)
        finally:
            self._bars_pending -= 1
        bars, rejected = parse_rows(rows)
        if rejected:
            self.bad_reply(f"{rejected} of {len(rows)} {stream.symbol} rows are invalid")
            if len(rows) >= limit:  # ccxt may have cut off a row that contradicts the last.
                bars = bars[bars["time"] != rows[-1][0]]
        if len(times := bars["time"][bars["time"] < since + limit * stream.period]):
            span = int(times[-1] - times[0]) // stream.period + 1
            self._longest_replies[stream] = max(self.known_span(stream), span)
        return bars

    async def fetch_quote(self, symbol: str) -> Quote | QuoteFault:
        """From a request sent after this call, and after all waiting requests for bars."""
        if self._markets.is_inactive(symbol):  # It could spoil the request for the others.
            return QuoteFault.MISSING
        return await self._quotes.fetch(symbol)

    async def fetch_funding(self, symbol: str, after: int) -> list[Funding]:
        """Every rate settled later than `after`, oldest first and each once."""
        if not (self.terms(symbol).perpetual and self._client.has.get("fetchFundingRateHistory")):
            return []
        return await self._funding.fetch(symbol, after)

    async def _load_markets(self, symbol: str) -> None:
        try:
            if not await self._call_in_turn("markets", partial(self._markets.load, symbol)):
                raise self.bad_reply("no markets are listed")
        except FeedError as error:
            self._failed_loads[market_types(symbol)] = error
            raise

    async def _call_in_turn(
        self, caller: Hashable, request: Callable[[], Awaitable[Any]], *, history: bool = False
    ) -> Any:
        await self._outage.turn(caller)
        try:
            reply = await self.transport.call(request, history=history)
        except FeedError as error:
            self._outage.failed(caller, error.kind)
            raise
        self._outage.succeeded(caller)
        return reply
