"""States and failures that take minutes to arise, on a clock that the test moves."""

import asyncio
import sqlite3
import time
from contextlib import asynccontextmanager, closing, suppress

import pytest
from aiohttp import web

from paperpace.clock import Clock
from paperpace.config.settings import Settings
from paperpace.demo.stand_in import StandIn
from paperpace.errors import FatalError
from paperpace.live.service import serve
from paperpace.status import Board
from paperpace.stream import Stream
from paperpace_strategies.experiment import Experiment
from parts.machine import until
from parts.markets import MINUTE, START, market

ETH, BTC = (Stream("binanceusdm", f"{base}/USDT:USDT", "1m") for base in ("ETH", "BTC"))


class World(Clock):
    """Two markets and a daemon. Time passes as usual, and `skip` moves it on."""

    def __init__(self, now, folder):
        self.folder = folder
        self._skipped = 0
        self._origin = now / 1000 - time.monotonic()
        self.board = Board()
        self.down = set()
        self.markets = {ETH: market(500), BTC: market(500, 1)}

    def skip(self, seconds):
        self._skipped += seconds

    def monotonic(self):
        return time.monotonic() + self._skipped

    def wall(self):
        return self._origin + self.monotonic()

    async def sleep(self, seconds):
        end = self.monotonic() + seconds
        await until(lambda: self.monotonic() >= end)

    async def until(self, stream, **expected):
        def matching():
            status = self.board.statuses.get(stream)
            return status and all(getattr(status, k) == v for k, v in expected.items()) and status

        return await until(matching)

    @asynccontextmanager
    async def running(self, *symbols, **more):
        @web.middleware
        async def outage(request, handler):
            if "ban" in self.down:
                return web.Response(status=418, headers={"Retry-After": "7200"})
            down = self.down & {"all", request.query.get("symbol")}
            return web.Response(status=503) if down else await handler(request)

        stand_in = StandIn(self.markets, lambda: int(self.wall() * 1000))
        async with stand_in.serving(outage) as url:
            settings = Settings(
                streams=[{"symbols": symbols, "timeframes": ["1m"]}],
                exchanges={"binanceusdm": {"base_url": url}},
                http={"port": 0},
                data_dir=self.folder,
                **more,
            )
            task = asyncio.create_task(serve(settings, self.board, self))
            try:
                yield task
            finally:
                task.cancel()
                with suppress(asyncio.CancelledError, FatalError):
                    await task


@pytest.fixture
def world(tmp_path):
    return World(START + 400 * MINUTE + 5000, tmp_path)


async def test_a_stream_stalls_and_recovers_while_another_goes_on(world, logs):
    async with world.running(ETH.symbol, BTC.symbol):
        await world.until(ETH, state="live", bars=326, scored=0)
        await world.until(BTC, state="live")
        world.down.add("ETHUSDT")
        world.skip(600)

        await world.until(BTC, state="live", scored=10)
        await until(lambda: world.board.statuses[ETH].error)
        await world.until(ETH, state="stalled", scored=0)

        world.down.clear()
        await world.until(ETH, state="live", scored=10, gaps=0, error=None)

    stalls = [line for line in logs if "stalled" in line["event"] and line["symbol"] == ETH.symbol]
    assert len(stalls) == 1


async def test_a_young_market_waits_with_its_progress_shown(logs, tmp_path):
    world = World(START + 320 * MINUTE + 5000, tmp_path)
    async with world.running(ETH.symbol):
        await world.until(ETH, state="warming_up", bars=320)
        world.skip(7 * 60)
        await world.until(ETH, state="live", scored=1)

    assert [(line["have"], line["need"]) for line in logs if "need" in line] == [(320, 326)]


async def test_a_symbol_found_unknown_after_the_start_fails_alone(world):
    world.down.add("all")
    async with world.running(ETH.symbol, "NO/SUCH"):
        await until(lambda: any(status.error for status in world.board.statuses.values()))
        world.down.clear()

        failed = await world.until(ETH._replace(symbol="NO/SUCH"), state="failed")
        await world.until(ETH, state="live")

    assert "unknown binanceusdm symbol 'NO/SUCH'" in failed.error


async def test_a_market_delisted_during_a_stop_fails_alone_and_keeps_its_results(world):
    async with world.running(ETH.symbol, BTC.symbol):
        await world.until(BTC, state="live")
    del world.markets[BTC]

    async with world.running(ETH.symbol, BTC.symbol):
        await world.until(BTC, state="failed", bars=326)
        world.skip(60)
        await world.until(ETH, state="live", scored=1)


async def test_a_fault_in_one_stream_spares_the_rest_until_none_is_left(world, monkeypatch):
    advance, doomed = Experiment.advance, {market(500)["close"][399]}

    def fragile(experiment, bars, now):
        if doomed & {*bars["close"]}:
            raise ZeroDivisionError
        return advance(experiment, bars, now)

    monkeypatch.setattr(Experiment, "advance", fragile)
    async with world.running(ETH.symbol, BTC.symbol) as daemon:
        await world.until(ETH, state="failed", error="ZeroDivisionError()")
        await world.until(BTC, state="live")

        doomed.add(market(500, 1)["close"][400])
        world.skip(60)
        with pytest.raises(FatalError, match="every stream has failed"):
            await daemon


async def test_a_ban_shows_with_its_end_until_it_is_over(world, logs):
    async with world.running(ETH.symbol):
        await world.until(ETH, state="live")
        world.down.add("ban")
        world.skip(600)
        await until(lambda: "none until" in (world.board.statuses[ETH].error or ""))

        world.down.clear()
        world.markets[ETH] = market(600)
        world.skip(7200)
        await until(lambda: "none until" not in (world.board.statuses[ETH].error or ""))

    assert sum("none until" in line["event"] for line in logs) == 1


async def test_another_market_is_never_joined_to_the_journal(world):
    async with world.running(ETH.symbol):
        await world.until(ETH, state="live", bars=326)
    for price in ("open", "high", "low", "close"):
        world.markets[ETH][price] *= 30
    world.skip(300)

    async with world.running(ETH.symbol):
        await until(lambda: "far from the stored" in (world.board.statuses[ETH].error or ""))
        await world.until(ETH, bars=326, revisions=0)


async def test_a_start_that_must_write_waits_for_a_locked_journal(world):
    async with world.running(ETH.symbol):
        await world.until(ETH, state="live")

    with closing(sqlite3.connect(world.folder / "journal.sqlite")) as other:
        other.execute("BEGIN IMMEDIATE")
        async with world.running(ETH.symbol, experiment={"window": 99}):
            await until(lambda: world.board.journal_error)
            other.rollback()
            world.skip(60)
            await world.until(ETH, state="live", scored=1, error=None)


async def test_a_warm_up_longer_than_the_journal_is_explained(world, logs):
    async with world.running(ETH.symbol, history="10m"):
        await world.until(ETH, state="live", scored=10)
    async with world.running(ETH.symbol, experiment={"warmup_samples": 400}):
        await until(lambda: any("needs 70 more bars" in line["event"] for line in logs))
        await world.until(ETH, state="warming_up", bars=336)


async def test_a_stream_that_is_dropped_leaves_no_status_on_the_broker(world, broker):
    await broker.start()
    topic = "paperpace/binanceusdm/{}-USDT-USDT/1m/status".format
    async with broker.watching() as topics:
        async with world.running(ETH.symbol, BTC.symbol, mqtt={"url": broker.url}):
            await until(lambda: topics.get(topic("BTC")))
            await world.until(BTC, state="live")
        world.board = Board()
        async with world.running(ETH.symbol, mqtt={"url": broker.url}):
            await until(lambda: topics[topic("BTC")] == "")
        assert topics[topic("ETH")]
