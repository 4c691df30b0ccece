"""A ccxt client's list of markets, loaded no further than the symbols in use need."""

import math
from collections import Counter
from collections.abc import Collection
from typing import Any, NamedTuple

from paperpace.clock import Clock

_BPS = 10_000
_HIGHEST_FEE = 0.02
_YOUNGEST_SECONDS, _OLDEST_SECONDS = 15, 600


class MarketTerms(NamedTuple):
    spot: bool
    perpetual: bool
    taker_fee_bps: float | None
    """The list price, as far as ccxt knows it."""


def market_types(symbol: str) -> frozenset[str]:
    """The names that venues have for the type of market that a ccxt symbol belongs to.

    >>> sorted(market_types("BTC/USD:BTC-261225"))
    ['future', 'inverse']
    """
    pair, _, contract = symbol.partition(":")
    settle, *terms = contract.split("-")
    if not settle:
        return frozenset({"spot"})
    if len(terms) > 1:
        return frozenset({"option"})
    margin = "inverse" if pair.startswith(f"{settle}/") else "linear"
    return frozenset({margin, "future" if terms else "swap"})


class Markets:
    """Loading never removes a market, so a bad reply cannot take one from a running stream."""

    def __init__(self, client: Any, clock: Clock, *, lean: bool) -> None:
        self._client, self._clock, self._lean = client, clock, lean
        options = client.options.get("fetchMarkets")
        self._options = options if lean and isinstance(options, dict) else {"types": ["all"]}
        self._types = frozenset(self._options["types"])
        self._loads: Counter[str] = Counter()
        self._started = clock.monotonic()
        self._old_at: dict[str, float] = {}

    @property
    def symbols(self) -> Collection[str]:
        return self._client.markets or ()

    def terms(self, symbol: str) -> MarketTerms:
        market = self._client.markets[symbol]
        fee = market["taker"]
        known = isinstance(fee, int | float) and 0 <= fee <= _HIGHEST_FEE
        return MarketTerms(
            bool(market["spot"]), bool(market["swap"]), round(fee * _BPS, 6) if known else None
        )

    def timeframes(self, symbol: str | None) -> list[str]:
        """Where they differ by type of market, ccxt keeps a table for each in one of two places."""
        options, table = self._client.options, self._client.timeframes
        if symbol:
            tables = options.get("timeframes") or options.get("fetchOHLCV", {}).get("timeframes")
            types = ["spot"] if "spot" in market_types(symbol) else ["swap", "contract", "future"]
            table = next((tables[name] for name in types if name in (tables or ())), table)
        return [name for name, venues_name in table.items() if venues_name]

    def is_inactive(self, symbol: str) -> bool:
        return self._client.markets[symbol]["active"] is False

    def loads(self, symbol: str) -> int:
        """How often the list that would have this symbol has been read."""
        return min(self._loads[name] for name in self._types_of(symbol))

    def is_old(self, symbol: str) -> bool:
        """The list is large, so it is read again ever less often."""
        old_at = min(self._old_at.get(name, -math.inf) for name in self._types_of(symbol))
        return self._clock.monotonic() >= old_at

    async def load(self, symbol: str) -> bool:
        """Load markets of the symbol's type, or of any if there are none. Tell whether any came."""
        for types in dict.fromkeys([self._types_of(symbol), self._types]):
            now = self._clock.monotonic()
            keep = min(max(now - self._started, _YOUNGEST_SECONDS), _OLDEST_SECONDS)
            self._old_at |= dict.fromkeys(types, now + keep)
            self._options["types"] = sorted(types)
            known = self._client.markets or {}
            found = await self._fetch()
            if found or known:
                self._client.set_markets(list((known | found).values()))
            if found:
                self._loads.update(types)
                return True
        return False

    def _types_of(self, symbol: str) -> frozenset[str]:
        return self._types & market_types(symbol) or self._types

    async def _fetch(self) -> dict[str, Any]:
        if not self._lean:
            return dict(await self._client.load_markets(reload=True))
        markets = await self._client.fetch_markets()
        return {market["symbol"]: market | {"info": {}} for market in markets if market}
