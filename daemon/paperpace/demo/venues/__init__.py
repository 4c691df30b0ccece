"""The public REST protocols that the stand-in speaks, one exchange to a file."""

from paperpace.demo.venues.binance import Binance
from paperpace.demo.venues.bybit import Bybit
from paperpace.demo.venues.coinbase import Coinbase
from paperpace.demo.venues.kraken import Kraken
from paperpace.demo.venues.okx import Okx
from paperpace.demo.venues.venue import Venue

_BINANCE = Binance()

VENUES: dict[str, Venue] = {
    "binance": _BINANCE,
    "binanceusdm": _BINANCE,
    "okx": Okx(),
    "bybit": Bybit(),
    "kraken": Kraken(),
    "coinbase": Coinbase(),
}
