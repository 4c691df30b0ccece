"""The feed against real exchanges. It needs the internet, so it runs only when named:

    .venv/bin/pytest --noconftest tests/feed/real_exchange.py -k kraken

`--noconftest` leaves out the guard that keeps every other test on loopback.
"""

import asyncio
from contextlib import aclosing

import numpy as np

from paperpace.clock import Clock
from paperpace.config.sources import load
from paperpace.exchange.opening import exchanges_for
from paperpace.feed.feed import Feed
from paperpace_strategies.features.bars import NO_BARS, joined
from parts.simulation import STREAMS, on

WARM_UP, LIVE = 600, 3  # More than a page on OKX and Coinbase, and within Kraken's reach.


async def assert_followed(exchange, stream, clock):
    """Take a warm-up and a few live bars, and then compare them with the exchange's history."""
    feed, taken = Feed(exchange, stream, clock, attempts=5), NO_BARS
    async with aclosing(feed.batches(WARM_UP, history=0)) as batches:
        while len(taken) < WARM_UP + LIVE:
            taken = joined(taken, (await anext(batches)).bars)
    first, last = taken["time"][[0, -1]].tolist()
    delay = exchange.clock.now() - last - stream.period
    await clock.sleep(30)
    later = joined(*[bars async for bars in feed.span(first, last + 1)])

    assert exchange.clock.measured
    assert not +exchange.health.errors
    assert exchange.settle <= delay < stream.period
    assert np.median(np.diff(taken["time"])) == stream.period
    assert taken.tolist() == later.tolist(), "bars changed after they were taken"


@on(STREAMS)
async def test_bars_are_final_when_taken(stream):
    flags = {"exchange": stream.exchange, "symbols": [stream.symbol], "timeframes": ["1m"]}
    clock = Clock()
    async with exchanges_for(load(stream_flags=flags), clock) as exchanges, asyncio.timeout(600):
        await assert_followed(exchanges[stream.exchange], stream, clock)
