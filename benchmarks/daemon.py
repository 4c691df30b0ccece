"""The daemon with many streams: delay beside plain ccxt, memory, endpoints and restarts.

python benchmarks/daemon.py [delay] [memory] [restart] [endpoints]
"""

import asyncio
import json
import sys
import time
from collections import defaultdict
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryDirectory

import aiomqtt
import ccxt.async_support as ccxt
import numpy as np

import rig
from measure import heading, resident, row, seconds

STREAMS, CLOSES, SETTLE_SECONDS = 200, 3, 2


async def _daemon_delays(port):
    """By close, from the end of the settle delay until each status and fill is at a subscriber."""
    statuses, fills = defaultdict(dict), defaultdict(list)
    async with aiomqtt.Client("127.0.0.1", port) as client:
        await client.subscribe(
            [(f"paperpace/+/+/+/{leaf}", 1) for leaf in ("status", "event/fill")]
        )
        first = (time.time() // 60 + 1) * 60
        with suppress(TimeoutError):
            async with asyncio.timeout(first + 60 * CLOSES - 30 - time.time()):
                async for message in client.messages:
                    told = json.loads(message.payload)
                    close = told["last_bar"] / 1000 + 60
                    late = time.time() - close - SETTLE_SECONDS
                    if close >= first and "strategies" in told:
                        statuses[close].setdefault(told["symbol"], late)
                    elif close >= first:
                        fills[close].append(late)
    assert [*map(len, statuses.values())] == [STREAMS] * CLOSES
    return [late for close in statuses.values() for late in close.values()], [*fills.values()]


async def _ccxt_delays(url, streams):
    """Only until each reply is in: it learns, stores and publishes nothing."""

    async def fetch(stream):
        await client.fetch_ohlcv(stream.symbol, stream.timeframe, limit=3)
        return time.time() - start

    async with ccxt.binanceusdm() as client:
        client.urls["api"] = {"fapiPublic": f"{url}/fapi/v1"}
        await client.load_markets()
        start = time.time()
        return await asyncio.gather(*map(fetch, streams))


def delay():
    streams = rig.streams_of("binanceusdm", STREAMS, "1m")
    with (
        rig.exchange(rig.markets(streams, 400)) as url,
        rig.broker() as port,
        rig.webhook() as hook,
        TemporaryDirectory() as folder,
    ):
        outputs = {
            "PAPERPACE_MQTT__URL": f"mqtt://127.0.0.1:{port}",
            "PAPERPACE_NOTIFY__URLS": hook,
        }
        with rig.daemon(url, streams, folder, **outputs) as (pid, page):
            rig.wait_for(f"{page}/readyz")
            statuses, fills = asyncio.run(_daemon_delays(port))
            mebibytes = resident(pid)
        theirs = np.percentile(asyncio.run(_ccxt_delays(url, streams)), [50, 99])
    ours = np.percentile(statuses, [50, 99])
    heading(f"{STREAMS} streams closing at once", "paperpace", "Plain ccxt", "Ratio")
    for name, own, other in zip(("Median", "99th percentile"), ours, theirs, strict=True):
        row(name, f"{own:.2f} s", f"{other:.2f} s", f"{other / own:.0f}x")
    row(
        f"A close's last fill, of {sum(map(len, fills)):,} in all",
        f"{max(map(max, fills)):.2f} s",
        "",
        "",
    )
    row("Resident memory", f"{mebibytes:.0f} MiB", "", "")


def memory():
    streams = rig.streams_of("binance", STREAMS, "15m")
    heading(f"Bars taken by {STREAMS} streams", "Resident memory")
    with (
        rig.exchange(rig.markets(streams, 10_000)) as url,
        TemporaryDirectory() as folder,
        rig.daemon(url, streams, folder, "--history", "105d") as (pid, page),
    ):
        for mark in (200_000, 1_000_000, 2_000_000):
            taken = 0
            while taken < mark:
                time.sleep(1)
                taken = sum(
                    s["bars"] for s in json.loads(rig.wait_for(f"{page}/api/status"))["streams"]
                )
            row(f"{taken:,}", f"{resident(pid):.0f} MiB")


def restart():
    def until_ready():
        with rig.daemon(url, streams, folder) as (_, page):
            rig.wait_for(f"{page}/readyz")

    streams = rig.streams_of("binanceusdm", STREAMS, "15m")
    heading(f"Scored bars in each of {STREAMS} streams", "Journal", "Start, ready and stop")
    for scored in (96, 35_040):
        bars = rig.markets(streams, 326 + scored)
        with rig.exchange(bars) as url, TemporaryDirectory() as folder:
            size = rig.fill_journal(
                Path(folder), {s: own[: 326 + scored - 1] for s, own in bars.items()}
            )
            row(f"{scored:,}", f"{size / 1e6:,.0f} MB", f"{seconds(until_ready, 3):.2f} s")


def endpoints():
    paths = ("/metrics", "/api/status", "/readyz", "/")
    heading("Streams", "Until ready", "Memory", *(f"`{path}`" for path in paths))
    for count in (1, STREAMS, 10 * STREAMS):
        streams = rig.streams_of("binance", count, "1d")
        with rig.exchange(rig.markets(streams, 400)) as url, TemporaryDirectory() as folder:
            start = time.time()
            with rig.daemon(url, streams, folder, "--history", "30d") as (pid, page):
                rig.wait_for(f"{page}/readyz")
                ready = f"{time.time() - start:.1f} s", f"{resident(pid):.0f} MiB"
                times = [seconds(lambda p=path: rig.wait_for(page + p), 5) for path in paths]
                row(f"{count:,}", *ready, *(f"{1000 * taken:,.0f} ms" for taken in times))


if __name__ == "__main__":
    for benchmark in (delay, memory, restart, endpoints):
        if benchmark.__name__ in (sys.argv[1:] or [benchmark.__name__]):
            benchmark()
