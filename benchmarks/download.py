"""`download` beside a plain ccxt loop, on a stand-in exchange that takes 200 ms to answer.

python benchmarks/download.py
"""

import sys
import time
from pathlib import Path
from tempfile import TemporaryDirectory

import ccxt

import rig
from measure import PAPERPACE, cost, heading, row
from paperpace.stream import Stream

sys.path.append(str(Path(__file__).parents[1] / "tests"))
from parts.venues import VENUES

DOWNLOADS = [  # With the number of bars, and the most that a page can hold.
    (Stream("binance", "ETH/USDT", "1m"), 200_000, 1000),
    (Stream("binanceusdm", "ETH/USDT:USDT", "1m"), 100_000, 1000),
    (Stream("bybit", "ETH/USDT", "1m"), 100_000, 1000),
    (Stream("okx", "ETH/USDT", "1m"), 30_000, 300),
    (Stream("coinbase", "ETH/USD", "1m"), 30_000, 300),
]


def download(url, stream, start, end):
    with TemporaryDirectory() as folder:
        output = Path(folder, "bars.csv")
        flags = ("-o", output, "--since", start, "--until", end)
        taken = cost(*PAPERPACE, "download", *flags, **rig.pointed_at(url, [stream]))
        assert len(output.read_text().splitlines()) - 1 == (end - start) // stream.period
    return taken


def ccxt_loop(url, stream, start, end, limit):
    """The usual script: one page after another, with ccxt's own throttle and no checks."""
    began, client = time.perf_counter(), getattr(ccxt, stream.exchange)()
    client.has["fetchCurrencies"] = False
    if stream.exchange in ("binance", "bybit", "okx"):
        client.options["fetchMarkets"]["types"] = ["spot"]
    client.urls["api"] = {
        name: url + "".join(api.removeprefix("https://").partition("/")[1:])
        for name, api in client.urls["api"].items()
    }
    while start < end:
        rows = client.fetch_ohlcv(stream.symbol, stream.timeframe, start, limit)
        start = rows[-1][0] + stream.period
    return time.perf_counter() - began


def main():
    heading("Exchange", "Bars", "`download`, whole process", "A ccxt loop", "Ratio")
    for stream, count, limit in DOWNLOADS:
        market = rig.markets([stream], count + 1)
        start, end = market[stream]["time"][[0, count]].tolist()
        market[DOWNLOADS[0][0]] = market[stream]  # The rig asks Binance whether it is up.
        with rig.exchange(market, latency=0.2, venues=VENUES) as url:
            ours, loop = (
                download(url, stream, start, end),
                ccxt_loop(url, stream, start, end, limit),
            )
        ratio = f"{loop / ours.seconds:.1f}x"
        row(f"`{stream.exchange}`", f"{count:,}", f"{ours.seconds:.1f} s", f"{loop:.1f} s", ratio)


if __name__ == "__main__":
    main()
