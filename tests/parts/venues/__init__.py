"""The public REST protocols that the stand-in can speak, one exchange to a file."""

from paperpace.demo.binance import Binance
from parts.venues.bitget import Bitget
from parts.venues.bybit import Bybit
from parts.venues.coinbase import Coinbase
from parts.venues.gate import Gate
from parts.venues.htx import Htx
from parts.venues.hyperliquid import Hyperliquid
from parts.venues.kraken import Kraken
from parts.venues.kucoin import Kucoin
from parts.venues.mexc import Mexc
from parts.venues.okx import Okx

VENUES = dict.fromkeys(["binance", "binanceusdm", "binanceus"], Binance()) | {
    "bitget": Bitget(),
    "bybit": Bybit(),
    "coinbase": Coinbase(),
    "gate": Gate(),
    "htx": Htx(),
    "hyperliquid": Hyperliquid(),
    "kraken": Kraken(),
    "kucoin": Kucoin(),
    "mexc": Mexc(),
    "okx": Okx(),
}
