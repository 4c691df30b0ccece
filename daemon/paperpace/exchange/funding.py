"""A perpetual's settled funding rates."""

import asyncio
import itertools
from typing import Any

from paperpace.clock import Clock
from paperpace.exchange.transport import Transport
from paperpace.times import SECOND, format_time
from paperpace_strategies.trading.facts import Funding

__all__ = ["FUNDING_POLL", "Funding", "FundingHistory"]

FUNDING_POLL = 3600 * SECOND
"""How often a perpetual's rates are worth asking for. No venue settles more often."""

_MINUTE = 60 * SECOND
_PAGE = 100  # No venue gives fewer.
_SPACING_SECONDS = 0.7  # Binance allows 500 in five minutes, and ccxt does not know it.
_HIGHEST_RATE = 0.1


class FundingHistory:
    """Reads one market's rates at a time, so that a quote is never behind more than one request."""

    def __init__(self, transport: Transport, clock: Clock) -> None:
        self._transport, self._clock = transport, clock
        self._queue = asyncio.Lock()
        self._next_request = clock.monotonic()

    async def fetch(self, symbol: str, after: int) -> list[Funding]:
        """Times are floored to the minute, since venues stamp them a little late."""
        quirks = self._transport.quirks
        async with self._queue:
            now = self._transport.now()
            since = max(after - after % _MINUTE + _MINUTE, now - (quirks.funding_depth or now))
            if since > now:
                return []
            if quirks.funding_page_key:
                rates = await self._by_number(symbol, since, quirks.funding_page_key)
            else:
                rates = await self._by_time(symbol, since, now)
        settled = sorted({Funding(t - t % _MINUTE, rate) for t, rate in rates if t <= now})
        for earlier, later in itertools.pairwise(settled):
            if earlier.time == later.time:
                raise self._transport.bad_reply(
                    f"{symbol} has two funding rates at {format_time(later.time)}"
                )
        return settled

    async def _by_time(self, symbol: str, since: int, until: int) -> set[tuple[int, float]]:
        """A full page holds a span's oldest rates on some venues, and its newest on others."""
        rates: set[tuple[int, float]] = set()
        spans = [(since, until)]
        while spans:
            first, last = spans.pop()
            page = await self._page(symbol, first, {"until": last})
            times = [time for time, _ in page if first <= time <= last]
            rates.update(page)
            if len(page) >= _PAGE and times:
                rest = (first, min(times) - 1), (max(times) + 1, last)
                spans += [(start, end) for start, end in rest if start < end]
        return rates

    async def _by_number(self, symbol: str, since: int, key: str) -> set[tuple[int, float]]:
        """The newest come first, and ccxt drops those from before `since`."""
        rates: set[tuple[int, float]] = set()
        for number in itertools.count(1):
            page = await self._page(symbol, since, {key: number})
            is_last = len(page) < _PAGE or rates.issuperset(page)
            rates.update(page)
            if is_last:
                break
        return rates

    async def _page(self, symbol: str, since: int, more: dict[str, Any]) -> list[tuple[int, float]]:
        transport = self._transport
        await self._clock.sleep(max(self._next_request - self._clock.monotonic(), 0))
        self._next_request = self._clock.monotonic() + _SPACING_SECONDS
        rows = await transport.call(
            lambda: transport.client.fetch_funding_rate_history(symbol, since, _PAGE, more),
            spare=True,
            history=True,
        )
        page = [(row["timestamp"], row["fundingRate"]) for row in rows]
        if not all(rate is not None and abs(rate) <= _HIGHEST_RATE for _, rate in page):
            raise transport.bad_reply(f"a funding rate of {symbol} is missing or absurd")
        return page
