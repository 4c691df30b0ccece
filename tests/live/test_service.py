"""States and failures that take minutes to arise, on a clock that the test moves."""

import re
import shlex
import sqlite3
from contextlib import closing

import pytest

from paperpace.demo.faults import Fault
from paperpace.errors import FatalError, InputError
from paperpace_strategies.experiment import Experiment
from parts.journal import command
from parts.machine import until
from parts.markets import MINUTE, START, market
from parts.world import BTC, ETH, World


@pytest.fixture
def world(tmp_path):
    return World(tmp_path)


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
    world = World(tmp_path, START + 320 * MINUTE + 5000)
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


async def test_a_market_missing_from_the_list_keeps_its_results_and_is_waited_for(world):
    async with world.running(ETH.symbol, BTC.symbol):
        await world.until(BTC, state="live")
    world.fault = lambda _: Fault(listings=lambda all_: [m for m in all_ if m.base != "BTC"])

    async with world.running(ETH.symbol, BTC.symbol):
        await world.passing(BTC, condition="retrying", bars=326)
        assert "no longer listed" in world.board.statuses[BTC].error
        await world.until(ETH, condition="live")
        world.fault = None
        await world.passing(BTC, seconds=20, condition="live")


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


async def test_a_redenomination_stops_its_stream_alone_until_it_is_reset(world):
    async with world.running(ETH.symbol, BTC.symbol):
        await world.until(ETH, state="live")
        for price in ("open", "high", "low", "close"):
            world.markets[ETH][price] *= 1000
        world.skip(60)
        failed = await world.passing(ETH, state="failed", bars=326, revisions=0)
        kept = await world.passing(BTC, condition="live")

    remedy = re.search("`paperpace (reset .*)`", failed.error)[1]
    command(*shlex.split(remedy), "--data-dir", world.folder)
    async with world.running(ETH.symbol, BTC.symbol):
        await world.until(ETH, condition="live")
        await world.until(BTC, first_bar=kept.first_bar, condition="live")


async def test_a_feature_that_reads_a_files_column_is_refused(world):
    idea = {"feature": {"mood": {"column": "mood"}}, "strategy": {"mine": {"features": ["mood"]}}}
    async with world.running(ETH.symbol, **idea) as daemon:
        with pytest.raises(InputError, match="the column 'mood', which only a bar file has"):
            await daemon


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
        async with world.running(ETH.symbol, mqtt={"url": broker.url}):
            await until(lambda: topics[topic("BTC")] == "")
            await world.until(ETH, state="live")
        assert await broker.retained(topic("ETH")) == world.board.statuses[ETH].model_dump_json()
