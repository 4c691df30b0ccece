"""Forward accounts in the daemon. Thresholds at an extreme fix the position that is wanted."""

import asyncio
import csv
from math import log

import pytest

from paperpace.demo.faults import Fault
from paperpace.stream import Stream
from parts.faults import QUOTE_FAULTS
from parts.journal import command
from parts.machine import until
from parts.markets import MINUTE, START, market
from parts.world import BTC, ETH, World

LONG = {"strategies": ["fixed"], "long_threshold": 0, "short_threshold": 0}
SHORT = {"strategies": ["fixed"], "long_threshold": 1, "short_threshold": 1}
FIRST = 400  # The bar that is forming when the world begins.


def minute(number):
    return START + (FIRST + number) * MINUTE


@pytest.fixture
def world(tmp_path):
    world = World(tmp_path)
    bars = world.markets[ETH]
    scale = 100 / bars["close"][FIRST - 1]
    for price in ("open", "high", "low", "close"):
        bars[price] *= scale
    for n, (o, c) in enumerate([(100, 104), (104, 110), (110, 108), (108, 105), (105, 105)]):
        bars[FIRST + n] = (minute(n), o, max(o, c), min(o, c), c, 1)
    return world


async def account(world, stream=ETH, **expected):
    def matching():
        live = world.board.statuses[stream].live["fixed"]
        return all(getattr(live, key) == value for key, value in expected.items()) and live

    return await until(matching)


async def test_a_spread_a_fee_funding_a_miss_and_restarts_give_the_worked_sums(world, logs):
    quotes = {0: (99, 101), 2: None, 3: (107, 109)}
    world.quote = lambda _, now: quotes[(now - minute(0)) // MINUTE]
    rates = {0: 0.009, 1: 0.001, 2: 0.002, 4: 0.004}
    world.funding = lambda _: [(minute(n) + 31, rate) for n, rate in rates.items()]
    fills = []

    async with world.running(ETH.symbol, experiment=LONG | {"fee_bps": 10}):
        await account(world, position=1, entry_price=101)
    world.skip(120)
    async with world.running(ETH.symbol, experiment=SHORT | {"fee_bps": 20}):
        world.board.fill_listeners.append(lambda _, fill: fills.append(fill))
        await account(world, position=1, funding=pytest.approx(0.003))
        await until(lambda: "quotes" in world.asked)
        world.skip(60)
        await account(world, position=-1, missed_fills=1)
    world.skip(60)
    for _ in range(2):
        async with world.running(ETH.symbol, experiment=SHORT):
            await world.until(ETH, state="live", last_bar=minute(3))
            found = await account(world, funding=pytest.approx(0.001 + 0.002 - 0.004))

    prices = log(107 / 101) + log(1 - (105 / 107 - 1))
    fees, funding = log(1 - 0.001) + log(1 - 2 * 0.002), log(0.999 * 0.998 * 1.004)
    assert (found.net_log_return, found.fees) == pytest.approx((prices + fees + funding, 0.005))
    assert found.slippage_bps == pytest.approx((100 + 10_000 / 108) / 2)
    assert (found.entry_price, found.turnover, found.missed_fills) == (107, 3, 1)
    assert found.profit.low < 0 < found.profit.total == found.net_log_return
    assert [fill.after for fill in fills] == [-1]

    command("verify", "--data-dir", world.folder)
    trades = csv.DictReader(command("export", "--trades", "--data-dir", world.folder).splitlines())
    keys = ("before", "after", "price", "bid", "ask", "fee_bps")
    assert [[float(trade[key]) for key in keys] for trade in trades] == [
        [0, 1, 101, 99, 101, 10],
        [1, -1, 107, 107, 109, 20],
    ]


async def test_funding_that_comes_late_is_charged_on_the_position_held_then(world):
    world.funding = lambda _: []
    async with world.running(ETH.symbol, experiment=LONG):
        await account(world, position=1)
    world.skip(60)
    async with world.running(ETH.symbol, experiment=SHORT):
        await account(world, position=-1)
        world.funding = lambda _: [(minute(1), 0.001)]
        world.skip(25 * 60)
        await account(world, position=-1, funding=0.001)
    command("verify", "--data-dir", world.folder)


async def test_bad_quotes_are_no_fill_and_a_good_one_in_the_same_bar_is(world):
    faults = list(QUOTE_FAULTS.values())
    world.fault = lambda call: faults.pop() if call.endpoint == "quotes" and faults else None
    async with world.running(ETH.symbol, experiment=LONG):
        await until(lambda: "quotes" in world.asked)
        await until(lambda: world.asked.count("quotes") > len(QUOTE_FAULTS) or world.skip(0.2))
        found = await account(world, position=1)

    assert world.asked.count("quotes") == len(QUOTE_FAULTS) + 1
    assert world.board.exchanges[ETH.exchange].errors["bad_reply"] == len(QUOTE_FAULTS)
    assert (found.missed_fills, found.fees) == (0, pytest.approx(0.0005))
    assert 99 < found.entry_price < 105


async def test_requests_that_hang_delay_no_forecast_and_each_bar_counts_a_miss(world):
    async with world.running(ETH.symbol, experiment=LONG):
        await account(world, position=1)
    world.skip(60)
    hang = Fault(delay=asyncio.Future)
    world.fault = lambda call: hang if call.endpoint in ("quotes", "funding") else None

    async with world.running(ETH.symbol, experiment=SHORT):
        await until(lambda: {"quotes", "funding"} <= {*world.asked})
        for count in (1, 2):
            world.skip(60)
            await world.until(ETH, scored=1 + count, condition="live")
            await account(world, position=1, missed_fills=count)


async def test_each_table_has_its_own_history_costs_and_shorts(world):
    spot, barred = (Stream("binance", f"{base}/USDT", "1m") for base in ("ETH", "BTC"))
    world.markets |= {spot: market(500), barred: market(500)}
    own = {"history": "10m", "cost_bps": 20, "fee_bps": 7.5, "allow_short": True}
    table = {"exchange": "binance", "timeframes": ["1m"]}
    streams = [
        table | {"symbols": [spot.symbol, barred.symbol]},
        table | {"symbols": [spot.symbol]} | own,
        {"symbols": [BTC.symbol], "timeframes": ["1m"]},
    ]
    async with world.running(streams=streams, experiment=SHORT):
        await account(world, spot, position=-1, fees=0.00075)
        await account(world, BTC, position=-1, fees=0.0005)
        await world.until(spot, scored=10, cost_bps=20)
        await world.until(barred, state="live")
        world.skip(60)
        await world.until(barred, scored=1, cost_bps=5)
        await account(world, barred, turnover=0, missed_fills=0)
    command("verify", "--data-dir", world.folder)
