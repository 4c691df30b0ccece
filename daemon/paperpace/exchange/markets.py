"""A ccxt client's list of markets, loaded no further than the symbols in use need."""

from collections.abc import Collection
from typing import Any


def market_types(symbol: str) -> set[str]:
    """The names that venues have for the type of market that a ccxt symbol belongs to.

    >>> sorted(market_types("BTC/USD:BTC-261225"))
    ['future', 'inverse']
    """
    pair, _, contract = symbol.partition(":")
    settle, *terms = contract.split("-")
    if not settle:
        return {"spot"}
    if len(terms) > 1:
        return {"option"}
    return {"inverse" if pair.startswith(f"{settle}/") else "linear", "future" if terms else "swap"}


class Markets:
    """Loading only ever adds markets, so a bad reply cannot take one from a running stream."""

    def __init__(self, client: Any, *, lean: bool) -> None:
        self._client, self._lean = client, lean
        options = client.options.get("fetchMarkets")
        self._options = options if lean and isinstance(options, dict) else {"types": ["all"]}
        self._types = frozenset(self._options["types"])
        self._loaded: set[str] = set()

    @property
    def symbols(self) -> Collection[str]:
        return self._client.markets or ()

    def missing_types(self, symbol: str) -> frozenset[str]:
        """What has yet to be loaded before the symbol can be called unknown."""
        if symbol in self.symbols:
            return frozenset()
        return (self._types & market_types(symbol) or self._types) - self._loaded

    async def load(self, types: frozenset[str]) -> bool:
        """Load markets of these types, or of any if there are none. Tell whether any came."""
        for attempt in dict.fromkeys([types, self._types]):
            self._options["types"] = sorted(attempt)
            if await (self._add_lean() if self._lean else self._client.load_markets(reload=True)):
                self._loaded |= attempt
                return True
        return False

    async def _add_lean(self) -> list[Any]:
        found = [market | {"info": {}} for market in await self._client.fetch_markets() if market]
        if found:
            self._client.set_markets([*(self._client.markets or {}).values(), *found])
        return found
