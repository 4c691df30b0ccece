"""How exchanges differ, beyond what ccxt says about them."""

from typing import Literal, NamedTuple

from paperpace.exchange.markets import market_types
from paperpace.stream import Stream
from paperpace.times import DAY


class Quirks(NamedTuple):
    """The defaults are for an exchange of which nothing is known. Costs are ccxt's."""

    patience_seconds: float = 30
    """Long where the forming bar is always sent, since its absence then means a lagging server."""
    lean_markets: bool = False
    """Whether it is known to need no currencies, no raw listings and no other market types."""

    spot_page: int | None = None
    contract_page: int | None = None
    inverse_page: int | None = None
    """Where that of an inverse contract differs."""
    longest_page: int | None = None
    """In milliseconds."""
    contracts_by_window: bool = False
    """Whether a contract's bars must be asked for with an end time in place of a limit."""
    shallow: bool = False
    """Whether it serves only its newest bars."""
    depth: int | None = None
    """How many bars back a request may reach, where reaching further is an error."""

    poll_cost: float = 1
    """Of a short request for bars."""
    least_history_seconds: float = 0
    """How much of the limit a request for bars or funding uses, where ccxt charges too little."""
    burst_seconds: float = 0
    """How much unused rate limit may be saved up, where the limit is counted by the minute."""
    pauses_after_403: tuple[float, ...] = ()
    """In seconds, for each in a row, where that status is a ban for too many requests."""

    quotes: Literal["fetch_bids_asks", "fetch_tickers"] | None = None
    """The call that gives many symbols' best bid and ask. Without one, each book is read."""
    quote_cost: float = 1
    book_depth: int | None = None

    funding_cost: float = 1
    funding_depth: int | None = None
    """How many milliseconds back a request may reach, where reaching further is an error."""
    funding_page_key: str | None = None
    """The parameter that numbers pages of funding, where no time can be given."""

    def page(self, stream: Stream) -> int | None:
        """How many periods one request for this stream's bars is known to cover."""
        types = market_types(stream.symbol)
        page = self.spot_page if "spot" in types else self.contract_page
        if "inverse" in types:
            page = self.inverse_page or page
        return min(page, self.longest_page // stream.period) if page and self.longest_page else page


_BINANCE = Quirks(
    patience_seconds=300,
    lean_markets=True,
    spot_page=1000,
    contract_page=1000,
    burst_seconds=15,
    pauses_after_403=(1, 120, 300),
    quotes="fetch_bids_asks",
    quote_cost=5,
)

_QUIRKS = {
    "binance": _BINANCE._replace(poll_cost=0.4),
    "binancecoinm": _BINANCE,
    "binanceus": _BINANCE,
    "binanceusdm": _BINANCE,
    "bitfinex": Quirks(least_history_seconds=2),
    "bitget": Quirks(
        spot_page=200,
        contract_page=200,
        inverse_page=100,
        longest_page=90 * DAY,
        quotes="fetch_tickers",
        funding_page_key="pageNo",
    ),
    "bybit": Quirks(
        patience_seconds=300,
        lean_markets=True,
        spot_page=1000,
        contract_page=1000,
        poll_cost=5,
        pauses_after_403=(600,),
        quotes="fetch_tickers",
        quote_cost=5,
        funding_cost=5,
    ),
    "coinbase": Quirks(
        lean_markets=True, spot_page=300, contract_page=300, poll_cost=3, quote_cost=3, book_depth=1
    ),
    "gate": Quirks(
        spot_page=1000,
        contract_page=1000,
        shallow=True,
        depth=9_900,
        quotes="fetch_tickers",
        funding_depth=179 * DAY,
    ),
    "htx": Quirks(spot_page=1000, contract_page=1000, contracts_by_window=True),
    "hyperliquid": Quirks(
        spot_page=1000, contract_page=1000, shallow=True, least_history_seconds=1, quote_cost=2
    ),
    "kraken": Quirks(
        patience_seconds=300, spot_page=720, shallow=True, poll_cost=1.2, quotes="fetch_tickers"
    ),
    "kucoin": Quirks(spot_page=1000, contract_page=200, poll_cost=6, quote_cost=10, book_depth=20),
    "mexc": Quirks(
        spot_page=500,
        contract_page=1000,
        contracts_by_window=True,
        poll_cost=2,
        quote_cost=3,
        funding_page_key="page_num",
    ),
    "okx": Quirks(
        patience_seconds=300,
        lean_markets=True,
        spot_page=300,
        contract_page=300,
        poll_cost=0.5,
        quotes="fetch_tickers",
        funding_cost=2,
    ),
}

TESTED = (
    *("binance", "binanceusdm", "bitget", "bybit", "coinbase", "gate"),
    *("htx", "hyperliquid", "kraken", "kucoin", "mexc", "okx"),
)
"""The exchanges whose bars are tested, against a stand-in."""


def quirks_of(ccxt_class: type) -> Quirks:
    """A regional exchange, such as okxus, has those of the class that ccxt derives it from."""
    names = (ancestor.__name__ for ancestor in ccxt_class.__mro__)
    return next((_QUIRKS[name] for name in names if name in _QUIRKS), Quirks())
