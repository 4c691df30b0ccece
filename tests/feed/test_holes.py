"""When missing bars become a gap."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from paperpace.feed.holes import Holes
from paperpace.times import format_time
from parts.faults import altered, without
from parts.markets import MINUTE, market
from parts.simulation import STREAM, STREAMS, Simulation, during, on

BARS = market(9010)
TIME = BARS["time"].tolist()
NOW = TIME[3000] + 20_000  # Bar 3000 is forming.
OKX = STREAMS[2]


@on([STREAM, OKX])
@pytest.mark.parametrize("lacking", [range(2100, 2200), range(2016, 2700), range(2998, 2999)])
async def test_bars_that_replies_lack_for_under_thirty_seconds_make_no_gap(stream, lacking, logs):
    simulation = Simulation(BARS, NOW, stream)
    simulation.faults["bars"] = during(NOW, NOW + 29_000, without(*(TIME[i] for i in lacking)))
    taken = await simulation.run(through=TIME[3001], taken=BARS[2000:2016])
    assert (taken.tolist(), logs) == (BARS[2016:3002].tolist(), [])


async def test_bars_that_the_first_replies_lack_make_no_gap_in_the_warm_up():
    simulation = Simulation(BARS, NOW)
    simulation.faults["bars"] = during(NOW, NOW + 29_000, without(*TIME[2950:2970]))
    assert (await simulation.run(through=TIME[3001])).tolist() == BARS[2950:3002].tolist()


async def test_a_long_gap_is_warned_of_and_a_short_one_is_not(logs):
    bars = np.delete(BARS, [2050, *range(2100, 2200)])
    await Simulation(bars, NOW).run(through=TIME[3001], taken=bars[2000:2016])
    assert [(line["event"], line["since"]) for line in logs] == [
        ("100 bars are missing, and count as a gap", format_time(TIME[2100]))
    ]


@pytest.mark.parametrize("stored", [0, 16])
async def test_a_history_with_holes_on_every_page_waits_once_and_reads_each_page_twice(stored):
    bars = np.delete(BARS, range(20, 8990, 7))
    simulation = Simulation(bars, TIME[9000] + 20_000, OKX)

    taken = await simulation.run(through=TIME[8999], history=8800 * MINUTE, taken=bars[:stored])

    assert (
        taken.tolist() == bars[stored or bars["time"].searchsorted(TIME[200]) - 50 : -10].tolist()
    )
    assert 30 < simulation.clock.elapsed < 40
    assert len(simulation.times_asked("bars")) <= 2 * 31 + 10


async def test_a_thin_market_is_followed_with_no_bar_more_than_the_wait_late():
    bars = np.delete(BARS, [3002, 3003, 3005, 3008])
    simulation = Simulation(bars, NOW, STREAMS[5])
    assert (await simulation.run(through=TIME[3010])).tolist() == bars[2950:3007].tolist()
    assert max(simulation.delays) < 34


async def test_a_close_far_above_its_own_high_is_never_taken():
    simulation = Simulation(BARS, NOW)
    simulation.faults["bars"] = altered({TIME[3002]: lambda r: r._replace(close=f"{r.close}e3")})
    taken = await simulation.run(through=TIME[3005])
    assert taken.tolist() == np.delete(BARS[:3006], 3002)[2950:].tolist()


@given(st.lists(st.tuples(st.sets(st.integers(0, 11), min_size=1), st.integers(0, 40)), max_size=8))
def test_a_bar_is_skipped_only_if_replies_thirty_seconds_apart_lack_it(replies):
    holes, now, taken, lacked = Holes(MINUTE, TIME[0], follows_a_bar=True), 0, [], {}
    for present, pause in replies:
        now += pause
        for index in set(range(max(present))) - present:
            lacked.setdefault(TIME[index], []).append(now)
        bars = BARS[sorted(present)]
        holes.add(bars[bars["time"] >= holes.expected], None, now)
        holes.confirm(int(bars["time"][-1]), now, doubtful=False)
        taken += holes.take(len(holes.ready))["time"].tolist()
        for time in set(range(TIME[0], holes.expected, MINUTE)) - set(taken):
            assert lacked[time][-1] - lacked[time][0] >= 30
    assert taken == sorted(set(taken))
