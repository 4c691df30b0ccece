"""How exchanges differ, beyond what ccxt says about them."""

from typing import NamedTuple


class Venue(NamedTuple):
    patience_seconds: float = 30
    """Long where the forming bar is always sent, since its absence then means a lagging server."""
    burst_seconds: float = 0
    """How much unused rate limit may be saved up, where the limit is counted by the minute."""
    poll_cost: float = 1
    """What ccxt charges for a short request for bars, in units of its `rateLimit`."""
    page_size: int | None = None
    """Where it is more than ccxt declares."""
    shallow: bool = False
    """Whether it serves only its newest bars."""
    depth: int | None = None
    """How many bars back a request may reach, where reaching further is an error."""
    bans_with_403: bool = False
    """Whether the status of a geo-block is also that of a ban for too many requests."""
    lean_markets: bool = False
    """Whether bars are known to need no currencies, no raw listings and no other market types."""


_BINANCE = Venue(patience_seconds=300, burst_seconds=15, page_size=1000, lean_markets=True)

VENUES = {
    "binance": _BINANCE._replace(poll_cost=0.4),
    "binancecoinm": _BINANCE,
    "binanceusdm": _BINANCE,
    "bybit": Venue(patience_seconds=300, poll_cost=5, bans_with_403=True, lean_markets=True),
    "coinbase": Venue(poll_cost=3, lean_markets=True),
    "gate": Venue(shallow=True, depth=9_900),
    "hyperliquid": Venue(shallow=True),
    "kraken": Venue(patience_seconds=300, poll_cost=1.2, shallow=True),
    "okx": Venue(patience_seconds=300, poll_cost=0.5, lean_markets=True),
}
