"""The best bid and ask, in as few requests as the venue allows."""

import asyncio
import math
from collections.abc import Callable, Hashable
from enum import StrEnum, auto
from typing import Any, NamedTuple

from paperpace.clock import Clock
from paperpace.exchange.errors import FeedError
from paperpace.exchange.markets import market_types
from paperpace.exchange.quirks import Quirks
from paperpace.exchange.transport import Transport
from paperpace.times import SECOND

_OLDEST = 10 * SECOND
_GLANCE_SECONDS, _GLANCES = 0.05, 20


class Quote(NamedTuple):
    bid: float
    ask: float
    time: int
    """When the reply came, on the exchange's clock."""


class QuoteFault(StrEnum):
    MISSING = auto()
    STALE = auto()
    CROSSED = auto()


class _Request(NamedTuple):
    symbols: set[str]
    reply: asyncio.Task[dict[str, Quote | QuoteFault] | FeedError]


def quote_group(symbol: str, quirks: Quirks) -> Hashable:
    """Symbols of one group can be quoted in one request."""
    return (market_types(symbol), symbol.partition(":")[2]) if quirks.quotes else symbol


class Quotes:
    """A caller shares the next request that has not been sent, so no quote predates its call."""

    def __init__(self, transport: Transport, clock: Clock, bars_pending: Callable[[], int]) -> None:
        self._transport, self._clock, self._bars_pending = transport, clock, bars_pending
        self._unsent: dict[Hashable, _Request] = {}
        self._tasks: set[asyncio.Task[object]] = set()

    async def fetch(self, symbol: str) -> Quote | QuoteFault:
        group = quote_group(symbol, self._transport.quirks)
        if group not in self._unsent:
            task = asyncio.create_task(self._send(group), name="quotes")
            self._tasks.add(task)
            task.add_done_callback(self._tasks.discard)
            self._unsent[group] = _Request(set(), task)
        request = self._unsent[group]
        request.symbols.add(symbol)
        reply = await asyncio.shield(request.reply)
        if isinstance(reply, FeedError):
            raise reply
        return reply.get(symbol, QuoteFault.MISSING)

    def cancel(self) -> None:
        for task in self._tasks:
            task.cancel()

    async def _send(self, group: Hashable) -> dict[str, Quote | QuoteFault] | FeedError:
        """The error is returned, because every caller may have stopped waiting."""
        for _ in range(_GLANCES):  # The streams whose bars are on their way will want quotes too.
            if self._bars_pending():
                await self._clock.sleep(_GLANCE_SECONDS)
        await self._transport.rate_limit.wait_for_spare(0)
        symbols, asked = sorted(self._unsent.pop(group).symbols), self._transport.now()
        try:
            tickers = await self._transport.call(lambda: self._tickers(symbols), spare=True)
        except FeedError as error:
            return error
        return {symbol: self._judged(ticker, asked) for symbol, ticker in tickers.items()}

    async def _tickers(self, symbols: list[str]) -> dict[str, Any]:
        client, quirks = self._transport.client, self._transport.quirks
        if quirks.quotes:
            return dict(await getattr(client, quirks.quotes)(symbols))
        (symbol,) = symbols
        book = await client.fetch_order_book(symbol, quirks.book_depth)
        best = {side: book[f"{side}s"][0][0] for side in ("bid", "ask") if book[f"{side}s"]}
        return {symbol: best | {"timestamp": book["timestamp"]}}

    def _judged(self, ticker: dict[str, Any], asked: int) -> Quote | QuoteFault:
        bid, ask, time = ticker.get("bid") or 0, ticker.get("ask") or 0, ticker.get("timestamp")
        if not (0 < bid < math.inf and 0 < ask < math.inf):
            return QuoteFault.MISSING
        if time and self._transport.clock.measured and time < asked - _OLDEST:
            return QuoteFault.STALE
        return QuoteFault.CROSSED if bid > ask else Quote(bid, ask, self._transport.now())
