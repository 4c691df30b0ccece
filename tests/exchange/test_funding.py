import random

import pytest

from paperpace.demo.faults import Fault
from paperpace.exchange.errors import FeedError
from parts.faults import FAULTS
from parts.markets import MINUTE, market
from parts.simulation import FURTHER_STREAMS, STREAM, STREAMS, Simulation, in_turn, on

HOUR = 60 * MINUTE
START = 472_000 * HOUR
PERPETUALS = [stream for stream in STREAMS + FURTHER_STREAMS if ":" in stream.symbol]
TIMES = [START + 8 * HOUR * n for n in range(150)] + [START + HOUR * n for n in range(1200, 1400)]
RATES = [(time, (n % 7 - 3) / 10_000) for n, time in enumerate(TIMES)]


async def fetch(stream, after, fault=None):
    simulation, dice = Simulation(market(9), TIMES[340] + MINUTE, stream), random.Random(0)
    jittered = [(time + dice.choice([0, 0, 7, 3000]), rate) for time, rate in RATES]
    simulation.stand_in.funding, simulation.faults["funding"] = lambda _: jittered, fault
    async with simulation.connected() as exchange:
        await exchange.check_symbol(stream.symbol)
        return await exchange.fetch_funding(stream.symbol, after), simulation


@on(PERPETUALS)
@pytest.mark.parametrize("last", [0, 240, 339, 340])
async def test_each_settled_rate_comes_once_though_the_interval_changes(stream, last):
    rates, simulation = await fetch(stream, TIMES[last])
    assert rates == RATES[last + 1 : 341]
    assert len(simulation.times_asked("funding")) <= 1 + 2 * (len(rates) // 100)


@on([stream for stream in STREAMS if stream not in PERPETUALS])
async def test_a_spot_market_has_none_and_is_not_asked(stream):
    rates, simulation = await fetch(stream, 0)
    assert (rates, simulation.times_asked("funding")) == ([], [])


@pytest.mark.parametrize("name", ["repeated rows", "reversed"])
async def test_repeats_and_order_change_nothing(name):
    assert (await fetch(STREAM, TIMES[330], FAULTS[name]))[0] == RATES[331:341]


@pytest.mark.parametrize(
    "fault",
    [
        FAULTS["unavailable"],
        Fault(rows=lambda rows: [row._replace(rate=None) for row in rows]),
        Fault(rows=lambda rows: [row._replace(rate="NaN") for row in rows]),
        Fault(rows=lambda rows: [row._replace(rate="3") for row in rows]),
        Fault(rows=lambda rows: [each for r in rows for each in (r, r._replace(rate="0.01"))]),
    ],
)
async def test_one_bad_page_gives_an_error_and_not_a_part_of_the_rates(fault):
    with pytest.raises(FeedError):
        await fetch(STREAM, 0, in_turn(None, fault))
