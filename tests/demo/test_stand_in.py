import numpy as np
import pytest

from parts.markets import MINUTE, START, market
from parts.simulation import STREAMS, Simulation, on


@on(STREAMS)
async def test_the_newest_bar_is_still_forming_and_the_future_is_hidden(stream):
    bars = market(20)
    simulation = Simulation(bars, START + 5.5 * MINUTE, stream)
    async with simulation.connected() as exchange:
        await exchange.check_symbol(stream.symbol)
        served = await exchange.fetch_bars(stream, START + 1, 100)

    assert served[:-1].tolist() == bars[1:5].tolist()
    done = (simulation.calls[-1].now - bars[5]["time"]) / MINUTE
    assert (served[-1]["time"], served[-1]["volume"]) == (bars[5]["time"], bars[5]["volume"] * done)
    assert served[-1]["close"] != bars[5]["close"]


@pytest.mark.parametrize(
    ("stream", "count", "past_gap"),
    list(zip(STREAMS, [1000, 1000, 300, 1000, 720, 300], [1, 1, 0, 1, 1, 0], strict=True)),
)
async def test_each_venue_pages_in_its_own_way(stream, count, past_gap):
    bars = np.delete(market(5000), np.arange(2000, 3500))
    async with Simulation(bars, START + 4999 * MINUTE, stream).connected() as exchange:
        await exchange.check_symbol(stream.symbol)
        from_start = await exchange.fetch_bars(stream, START, 1000)
        from_gap = await exchange.fetch_bars(stream, START + 2100 * MINUTE, 1000)

    expected = bars[-count:] if stream.exchange == "kraken" else bars[:count]
    assert from_start["time"].tolist() == expected["time"].tolist()
    assert len(from_gap) == count * past_gap
