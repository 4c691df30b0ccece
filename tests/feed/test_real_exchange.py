"""The check that users can run against a real exchange, tried on the stand-in."""

import pytest

from feed.real_exchange import assert_followed
from paperpace.demo.faults import Fault
from parts.markets import MINUTE, START, market
from parts.simulation import STREAM, STREAMS, Simulation, on

NOW = START + 800 * MINUTE + 20_000


@on(STREAMS)
async def test_it_passes_on_a_sound_exchange(stream):
    simulation = Simulation(market(900), NOW, stream)
    async with simulation.connected() as exchange:
        await assert_followed(exchange, stream, simulation.clock)


async def test_it_fails_where_bars_settle_later_than_the_feed_waits():
    simulation = Simulation(market(900), NOW)
    simulation.faults["bars"] = lambda call: Fault(
        rows=lambda rows: [
            r._replace(volume="7") if call.now < r.time + 70_000 else r for r in rows
        ]
    )
    async with simulation.connected() as exchange:
        with pytest.raises(AssertionError, match="bars changed after they were taken"):
            await assert_followed(exchange, STREAM, simulation.clock)
