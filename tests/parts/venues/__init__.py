"""The public REST protocols that the stand-in can speak, one exchange to a file."""

from paperpace.demo.binance import Binance
from parts.venues.bybit import Bybit
from parts.venues.coinbase import Coinbase
from parts.venues.kraken import Kraken
from parts.venues.okx import Okx

_BINANCE = Binance()

VENUES = {
    "binance": _BINANCE,
    "binanceusdm": _BINANCE,
    "okx": Okx(),
    "bybit": Bybit(),
    "kraken": Kraken(),
    "coinbase": Coinbase(),
}
