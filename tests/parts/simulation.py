"""The real ccxt client and the stand-in exchange, over HTTP, in time that skips every wait."""

import asyncio
import heapq
import itertools
from contextlib import asynccontextmanager

import pytest

from paperpace.clock import Clock
from paperpace.config.settings import ExchangeSettings
from paperpace.demo.faults import Fault
from paperpace.exchange.client import Exchange
from paperpace.feed.feed import Feed
from paperpace.stream import Stream
from paperpace_strategies.features.bars import NO_BARS, joined
from parts.venues import VENUES
from parts.venues.hyperliquid import StandInThatReadsPosts

STREAM = Stream("binanceusdm", "ETH/USDT:USDT", "1m")
STREAMS = [
    Stream("binance", "ETH/USDT", "1m"),
    STREAM,
    Stream("okx", "ETH/USDT:USDT", "1m"),
    Stream("bybit", "ETH/USDT:USDT", "1m"),
    Stream("kraken", "ETH/USD", "1m"),
    Stream("coinbase", "ETH/USD", "1m"),
]
FURTHER_STREAMS = [
    *(
        Stream(name, symbol, "1m")
        for name in ("bitget", "gate", "htx", "kucoin", "mexc")
        for symbol in ("ETH/USDT", "ETH/USDT:USDT")
    ),
    Stream("hyperliquid", "ETH/USDC:USDC", "1m"),
]
DEEP_STREAMS = [stream for stream in STREAMS if stream.exchange != "kraken"]


def on(streams):
    return pytest.mark.parametrize("stream", streams, ids=lambda stream: stream.exchange)


class SimulatedClock(Clock):
    """Time moves on to the next sleeper's alarm whenever no request is in flight."""

    def __init__(self, now):
        self.start = now
        self.elapsed = 0.0
        self.suspended = 0.0
        self.host_error = 0.0
        self._alarms, self._order = [], itertools.count()
        self._in_flight = 0
        self._looking = False

    def true_now(self):
        return self.start + round((self.elapsed + self.suspended) * 1000)

    def wall(self):
        return self.true_now() / 1000 + self.host_error

    def monotonic(self):
        return self.elapsed

    async def sleep(self, seconds):
        alarm = asyncio.get_running_loop().create_future()
        heapq.heappush(self._alarms, (self.elapsed + max(seconds, 1e-6), next(self._order), alarm))
        self._look_soon()
        await alarm

    def watching(self, fetch):
        async def watched(*request, **options):
            self._in_flight += 1
            try:
                return await fetch(*request, **options)
            finally:
                self._in_flight -= 1
                self._look_soon()

        return watched

    def _look_soon(self):
        if not self._looking:
            self._looking = True
            asyncio.get_running_loop().call_soon(self._look)

    def _look(self):
        self._looking = False
        while self._alarms and self._alarms[0][-1].done():
            heapq.heappop(self._alarms)
        if self._alarms and not self._in_flight:
            if not asyncio.get_running_loop()._ready:  # Every task is waiting.
                self._ring()
            self._look_soon()

    def _ring(self):
        """Wake the next sleeper, and any that are due within the same millisecond."""
        until = self._alarms[0][0] + 0.001
        while self._alarms and self._alarms[0][0] <= until:
            time, _, alarm = heapq.heappop(self._alarms)
            if not alarm.done():
                self.elapsed = max(self.elapsed, time)
                alarm.set_result(None)


class Simulation:
    """Set `faults[endpoint]` to a fault, or to a function that chooses one for each call.

    The `others` have the same bars, unless they are a dictionary that gives each its own.
    """

    def __init__(self, bars, now, stream=STREAM, others=(), **settings):
        self.clock = SimulatedClock(int(now))
        self.faults = {}
        self.calls = []
        self.taken = self.revised = NO_BARS
        self.delays, self.feeds, self.lacks = [], {}, []
        self._stream, self._settings = stream, settings
        markets = dict.fromkeys([stream, *others], bars) | (others if type(others) is dict else {})
        self.stand_in = StandInThatReadsPosts(markets, self.clock.true_now, VENUES)
        self.stand_in.fault = self._fault

    @asynccontextmanager
    async def connected(self):
        async with self.stand_in.serving() as url:
            settings = ExchangeSettings(base_url=url, **self._settings)
            self.exchange = Exchange(self._stream.exchange, settings, self.clock)
            client = self.exchange._client
            client.fetch, client.timeout_on_exit = self.clock.watching(client.fetch), 0
            client.has = client.has | dict.fromkeys(self.lacks, False)
            client.ssl_context = False  # Loading the certificates would take most of a test's time.
            try:
                yield self.exchange
            finally:
                await self.exchange.close()

    async def run(self, through, warmup_bars=50, history=0, taken=NO_BARS):
        """Collect the feed's bars up to the one that opens at `through`."""
        async with self.connected() as exchange, asyncio.timeout(60):
            feed = Feed(exchange, self._stream, self.clock)
            async for bars, _, revised in feed.batches(warmup_bars, history, taken):
                self.revised = joined(self.revised, revised)
                if len(bars):
                    self.taken = joined(self.taken, bars)
                    self.delays.append(self.delay(bars))
                    if bars["time"][-1] >= through:
                        return self.taken[self.taken["time"] <= through]

    @asynccontextmanager
    async def following(self, *streams):
        """Run a feed for each stream. Gives, for each, how long after its close each batch came."""
        delays = {stream: [] for stream in streams}

        async def follow(stream):
            self.feeds[stream] = Feed(self.exchange, stream, self.clock)
            async for bars, *_ in self.feeds[stream].batches(5, 0):
                if len(bars):
                    self.taken = joined(self.taken, bars)
                    delays[stream].append(self.delay(bars))

        async with self.connected(), asyncio.timeout(120), asyncio.TaskGroup() as group:
            tasks = [group.create_task(follow(stream)) for stream in streams]
            yield delays
            for task in tasks:
                task.cancel()

    def delay(self, bars):
        return (self.clock.true_now() - int(bars["time"][-1]) - self._stream.period) / 1000

    def slow(self, seconds):
        async def delay():
            self.clock.elapsed += seconds

        return Fault(delay=delay)

    def times_asked(self, endpoint, stream=None):
        return [c.now for c in self.calls if c.endpoint == endpoint and stream in (None, c.stream)]

    @property
    def errors(self):
        return +self.exchange.health.errors

    def _fault(self, call):
        self.calls.append(call)
        fault = self.faults.get(call.endpoint)
        return fault(call) if callable(fault) else fault


def in_turn(*faults):
    """One fault, or None, for each of the first calls."""
    remaining = iter(faults)
    return lambda _: next(remaining, None)


def first(count, fault):
    return in_turn(*[fault] * count)


def during(start, end, fault):
    return lambda call: fault if start <= call.now < end else None
