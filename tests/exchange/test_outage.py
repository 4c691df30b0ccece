import numpy as np
import pytest

from parts.faults import FAULTS, page
from parts.markets import market
from parts.simulation import STREAM, STREAMS, Simulation, during, first

BARS = market(200)
TIME = BARS["time"].tolist()
NOW = TIME[100] + 20_000
MANY = [STREAM._replace(symbol=f"A{n}/USDT:USDT") for n in range(30)]


async def test_an_outage_is_retried_soon_then_slowly_and_logged_once(logs):
    simulation = Simulation(BARS, NOW)
    simulation.faults["bars"] = first(12, page(503))

    await simulation.run(through=TIME[105])

    waits = np.diff(simulation.times_asked("bars")[:13]) / 1000
    assert waits[0] < 2 < 20 < waits[-1] <= 30
    assert simulation.errors == {"unreachable": 12}
    assert [line["kind"] for line in logs] == ["unreachable"]


async def test_the_streams_of_an_exchange_that_is_down_share_one_back_off():
    simulation = Simulation(BARS, NOW, others=MANY)
    down = during(TIME[101], TIME[111], page(503))
    simulation.faults = {"bars": down, "time": down}

    async with simulation.following(*MANY) as delays:
        await simulation.clock.sleep(11 * 60 + 15)

    times = np.array(simulation.times_asked("bars"))
    assert np.diff(times[(times > TIME[102]) & (times < TIME[111])]).min() > 3000
    assert min(map(len, delays.values())) == 2
    assert max(each[-1] for each in delays.values()) < 35


@pytest.mark.parametrize("name", ["unavailable", "geo-block", "delisted", "no rows"])
async def test_streams_that_keep_failing_never_hold_up_one_that_works(name):
    simulation = Simulation(BARS, NOW, others=MANY[:5])
    hiccup = during(TIME[108], TIME[108] + 2100, page(503))
    simulation.faults["bars"] = lambda call: (
        hiccup(call) if call.stream == STREAM else FAULTS[name] if call.now > TIME[101] else None
    )

    async with simulation.following(STREAM, *MANY[:5]) as delays:
        await simulation.clock.sleep(10 * 60)

    assert delays[STREAM][1:] == pytest.approx([2] * 7 + [2.45] + [2] * 2, abs=0.1)
    assert simulation.errors.total() > 20


@pytest.mark.parametrize(("stream", "most"), [(STREAM, 5), (STREAMS[3], 1)])
async def test_a_403_that_is_a_ban_pauses_all_streams_and_is_not_blamed_on_the_country(
    stream, most
):
    others = [other._replace(exchange=stream.exchange) for other in MANY[:3]]
    simulation = Simulation(BARS, NOW, stream, others)
    simulation.faults["bars"] = during(TIME[101], TIME[111], page(403))

    async with simulation.following(stream, *others) as delays:
        await simulation.clock.sleep(5 * 60)
        error = simulation.feeds[stream].error
        await simulation.clock.sleep(12 * 60)

    refused = {
        time // 500 for time in simulation.times_asked("bars") if TIME[101] < time < TIME[111]
    }
    assert 1 <= len(refused) <= most
    assert str(error).endswith("(HTTP 403: its firewall blocks this address)")
    assert max(each[-1] for each in delays.values()) < 3


@pytest.mark.parametrize("name", ["unavailable", "geo-block"])
async def test_streams_that_start_in_an_outage_all_know_of_it_at_once(name):
    simulation = Simulation(BARS, NOW, others=MANY)
    simulation.faults["markets"] = during(NOW, TIME[103], FAULTS[name])

    async with simulation.following(*MANY) as delays:
        await simulation.clock.sleep(2)
        errors = [feed.error for feed in simulation.feeds.values()]
        await simulation.clock.sleep(5 * 60)

    assert all(errors)
    assert all(delays.values())
    assert len(simulation.times_asked("markets")) < 60
