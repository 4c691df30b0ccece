"""The same behaviour on every venue: starting, paging, keeping time, holes and restarts."""

import numpy as np
import pytest

from paperpace.demo.faults import Fault
from paperpace.feed.feed import Feed
from paperpace.times import DAY
from parts.faults import FAULTS, altered, page, without
from parts.markets import MINUTE, market
from parts.simulation import (
    DEEP_STREAMS,
    STREAM,
    STREAMS,
    Simulation,
    during,
    first,
    in_turn,
    on,
)

BARS = market(4000)
TIME = BARS["time"].tolist()
NOW = TIME[3000] + 20_000  # Bar 3000 is forming.
EVERYTHING = 3 * DAY
OKX, KRAKEN = STREAMS[2], STREAMS[4]


def revised(*indexes):
    return altered({TIME[index]: lambda row: row._replace(volume="7") for index in indexes})


@on(STREAMS)
async def test_it_takes_exactly_the_warm_up_and_then_each_bar_once_it_has_settled(stream, logs):
    simulation = Simulation(BARS, NOW + 700, stream)

    taken = await simulation.run(through=TIME[3009])

    assert taken.tolist() == BARS[2950:3010].tolist()
    # A venue that tells the time in whole seconds seems up to a second behind.
    latest = 3 if stream.exchange in ("kraken", "coinbase") else 2.01
    assert 2 <= min(simulation.delays[1:]) <= np.median(simulation.delays[1:]) <= latest
    assert len(simulation.times_asked("bars")) == 11
    assert (simulation.errors, len(simulation.revised), logs) == ({}, 0, [])


@on(DEEP_STREAMS)
async def test_history_is_paged_and_comes_on_top_of_the_warm_up(stream):
    simulation = Simulation(BARS, NOW, stream)
    taken = await simulation.run(through=TIME[2999], history=2500 * MINUTE)
    assert taken.tolist() == BARS[450:3000].tolist()
    assert len(simulation.times_asked("bars")) == (9 if stream.exchange in "okx coinbase" else 3)


@on(STREAMS)
async def test_the_warm_up_reaches_further_back_on_a_market_with_gaps(stream):
    bars = np.delete(BARS, np.arange(2001, 2990, 2))
    taken = await Simulation(bars, NOW, stream).run(through=TIME[2999])
    assert taken.tolist() == bars[bars["time"] < TIME[3000]][-50:].tolist()


async def test_the_warm_up_reaches_back_past_a_halt():
    bars = np.delete(BARS, np.arange(2900, 3002))
    taken = await Simulation(bars, NOW).run(through=TIME[3002])
    assert taken.tolist() == bars[2850:2901].tolist()


@on(STREAMS)
@pytest.mark.parametrize("history", [0, DAY])
async def test_a_young_market_gives_what_it_has(stream, history, logs):
    taken = await Simulation(BARS[2990:], NOW, stream).run(through=TIME[3002], history=history)
    assert taken.tolist() == BARS[2990:3003].tolist()
    assert ["history is shorter" in line["event"] for line in logs] == [True] * bool(history)


@on(STREAMS)
async def test_a_last_closed_bar_that_has_no_successor_yet_ends_the_warm_up(stream):
    simulation = Simulation(BARS, NOW, stream)
    simulation.faults["bars"] = during(NOW, NOW + 8000, without(TIME[3000]))
    assert (await simulation.run(through=TIME[3001])).tolist() == BARS[2950:3002].tolist()


@on(STREAMS)
@pytest.mark.parametrize(("timeframe", "weekday"), [("1h", 0), ("1d", 0), ("1w", 0), ("1w", 4)])
async def test_long_bars_follow_the_venue_and_not_the_epoch(stream, timeframe, weekday):
    if (stream.exchange, timeframe) == ("coinbase", "1w"):
        timeframe = "6h"
    stream = stream._replace(timeframe=timeframe)
    bars = market(60, period=stream.period, start=(2800 * 7 + weekday) * DAY)
    simulation = Simulation(bars, bars["time"][55] - MINUTE, stream)
    assert (await simulation.run(through=bars["time"][54])).tolist() == bars[4:55].tolist()
    assert 2 <= simulation.delays[-1] <= 3


async def test_a_venue_whose_minutes_are_not_round_is_followed():
    bars = market(100, start=TIME[0] + 20_000)
    assert (await Simulation(bars, TIME[61]).run(bars["time"][62])).tolist() == bars[10:63].tolist()


@on(STREAMS)
@pytest.mark.parametrize("host_error", [-3600, 90])
async def test_a_wrong_host_clock_changes_nothing(stream, host_error):
    simulation = Simulation(BARS, NOW, stream)
    simulation.clock.host_error = host_error

    assert (await simulation.run(through=TIME[3005])).tolist() == BARS[2950:3006].tolist()
    assert 2 <= simulation.delays[-1] <= 3
    assert simulation.exchange.clock.offset_seconds == pytest.approx(-host_error, abs=1)


@on(STREAMS)
async def test_without_the_exchanges_time_only_a_successor_closes_a_bar(stream):
    simulation = Simulation(BARS, NOW, stream, patience_seconds=0)
    simulation.clock.host_error = 600
    simulation.faults["time"] = page(200)
    assert (await simulation.run(through=TIME[3005]))[-20:].tolist() == BARS[2986:3006].tolist()


async def test_without_the_exchanges_time_a_successor_on_a_later_page_closes_a_bar():
    bars = np.delete(BARS, np.arange(2000, 2900))
    simulation = Simulation(bars, NOW, OKX)
    simulation.faults["time"] = page(200)
    taken = await simulation.run(through=TIME[3001], taken=bars[1900:1916])
    assert taken.tolist() == bars[1916:2102].tolist()


@pytest.mark.parametrize("error", [DAY, -DAY])
async def test_one_wrong_time_from_the_exchange_is_not_believed(error):
    simulation = Simulation(BARS, NOW)
    simulation.faults["time"] = first(1, Fault(age=error))
    assert (await simulation.run(through=TIME[3005])).tolist() == BARS[2950:3006].tolist()


@on(STREAMS)
@pytest.mark.parametrize("jump", ["suspended", "host_error"])
async def test_a_suspend_or_a_step_of_the_host_clock_loses_nothing(stream, jump):
    simulation = Simulation(BARS, NOW, stream, patience_seconds=0)
    simulation.faults["bars"] = lambda _: setattr(simulation.clock, jump, 1200)
    assert (await simulation.run(through=TIME[3025])).tolist() == BARS[2950:3026].tolist()
    assert 2 <= simulation.delays[-1] <= 3


@on(STREAMS)
async def test_a_slow_reply_that_crosses_the_close_does_not_close_its_last_bar(stream):
    simulation = Simulation(BARS, NOW, stream, patience_seconds=0)
    simulation.faults["bars"] = first(3, simulation.slow(65))
    assert (await simulation.run(through=TIME[3005])).tolist() == BARS[2950:3006].tolist()


@on(STREAMS)
async def test_a_reply_as_stale_as_the_patience_gives_no_forming_bar_and_no_revision(stream):
    simulation = Simulation(BARS, NOW, stream)
    ages = [0, 0, 30_000] if stream.exchange == "coinbase" else [0, 0, 100_000, 300_000]
    simulation.faults["bars"] = lambda _: Fault(age=ages[len(simulation.calls) % len(ages)])
    assert (await simulation.run(through=TIME[3012]))[-50:].tolist() == BARS[2963:3013].tolist()
    assert not len(simulation.revised)


@on(STREAMS)
async def test_a_bar_with_no_successor_is_taken_when_patience_ends(stream):
    simulation = Simulation(BARS[:3001], NOW, stream, patience_seconds=45)
    assert (await simulation.run(through=TIME[3000])).tolist() == BARS[2950:3001].tolist()
    assert 45 <= simulation.delays[-1] <= 47


@on(STREAMS)
async def test_no_fault_in_one_reply_costs_or_changes_a_bar(stream):
    simulation = Simulation(BARS, NOW, stream)
    simulation.faults["bars"] = in_turn(*(f for fault in FAULTS.values() for f in (None, fault)))
    taken = await simulation.run(through=TIME[3040])
    assert taken.tolist() == BARS[2950:3041].tolist()
    assert len(simulation.times_asked("bars")) > 2 * len(FAULTS)
    assert not len(simulation.revised)


@pytest.mark.parametrize("name", FAULTS)
@pytest.mark.parametrize("endpoint", ["markets", "time", "bars"])
async def test_no_fault_in_the_first_reply_changes_the_start(name, endpoint):
    simulation = Simulation(BARS, NOW)
    simulation.faults[endpoint] = first(1, FAULTS[name])
    taken = await simulation.run(through=TIME[3003])
    late = 2 if (name, endpoint) == ("ban", "markets") else 0  # The start itself was put off.
    assert taken.tolist() == BARS[2950 + late : 3004].tolist()


@pytest.mark.parametrize("index", [2950, 2975, 2999])
async def test_a_hole_in_one_reply_is_asked_for_again(index):
    simulation = Simulation(BARS, NOW)
    simulation.faults["bars"] = first(1, without(TIME[index]))
    assert (await simulation.run(through=TIME[3001])).tolist() == BARS[2950:3002].tolist()


async def test_a_fresh_hole_has_thirty_seconds_to_fill():
    stream = STREAMS[0]._replace(timeframe="1s")
    bars = market(200, period=1000)
    hole = int(bars["time"][110])
    simulation = Simulation(bars, bars["time"][100], stream, settle_seconds=0)
    simulation.faults["bars"] = during(hole, hole + 31_000, without(hole))
    assert (await simulation.run(through=bars["time"][150])).tolist() == bars[50:151].tolist()


@on(DEEP_STREAMS)
async def test_it_gets_past_a_gap_longer_than_a_page(stream):
    bars = np.delete(BARS, np.arange(100, 2500))
    taken = await Simulation(bars, NOW, stream).run(through=TIME[3001], history=EVERYTHING)
    assert taken.tolist() == bars[bars["time"] <= TIME[3001]].tolist()


@on(DEEP_STREAMS)
async def test_it_gets_past_invalid_bars_that_fill_whole_pages(stream):
    simulation = Simulation(BARS, NOW, stream)
    simulation.faults["bars"] = altered(
        dict.fromkeys(TIME[100:2500], lambda row: row._replace(open=None))
    )
    taken = await simulation.run(through=TIME[2999], taken=BARS[:16])
    assert taken.tolist() == [*BARS[16:100].tolist(), *BARS[2500:3000].tolist()]


@on(DEEP_STREAMS)
async def test_pages_that_are_wrongly_empty_twice_running_make_no_gap(stream):
    simulation = Simulation(BARS, NOW, stream)
    simulation.faults["bars"] = in_turn(None, FAULTS["no rows"], None, FAULTS["no rows"])
    taken = await simulation.run(through=TIME[3001], history=2950 * MINUTE)
    assert taken.tolist() == BARS[:3002].tolist()


async def test_a_venue_that_sends_far_fewer_bars_than_asked_loses_none():
    simulation = Simulation(BARS, NOW)
    simulation.faults["bars"] = Fault(rows=lambda rows: rows[:10])
    taken = await simulation.run(through=TIME[3002], taken=BARS[2900:2916])
    assert taken.tolist() == BARS[2916:3003].tolist()


@on(DEEP_STREAMS)
async def test_a_dead_market_is_watched_cheaply_and_followed_when_it_revives(stream):
    bars = np.delete(BARS, np.arange(16, 3030))
    simulation = Simulation(bars, NOW, stream)

    taken = await simulation.run(through=TIME[3031], taken=bars[:16])

    assert taken.tolist() == bars[16:18].tolist()
    assert simulation.delays[-1] <= 3
    assert len(simulation.times_asked("bars")) < 30 * 6.5


@on(STREAMS)
async def test_a_restart_goes_on_from_the_bars_taken_and_reads_them_again(stream):
    simulation = Simulation(BARS, NOW, stream)
    simulation.faults["bars"] = revised(2584, 2599)

    taken = await simulation.run(through=TIME[3001], history=DAY, taken=BARS[2584:2600])

    assert taken.tolist() == BARS[2600:3002].tolist()
    assert simulation.revised[["time", "volume"]].tolist() == [(TIME[2584], 7), (TIME[2599], 7)]


async def test_a_restart_with_nothing_to_catch_up_on_says_so_at_once():
    simulation = Simulation(BARS, NOW)
    async with simulation.connected() as exchange:
        batches = Feed(exchange, STREAM, simulation.clock).batches(50, 0, BARS[2984:3000])
        bars, caught_up, _ = await anext(batches)
        assert (len(bars), caught_up) == (0, True)
        assert simulation.clock.elapsed < 1
        assert (await anext(batches)).bars.tolist() == BARS[3000:3001].tolist()
        assert len(simulation.times_asked("bars")) == 2


async def test_a_restart_beyond_the_venues_reach_says_how_many_bars_are_lost(logs):
    simulation = Simulation(BARS, NOW, KRAKEN)
    simulation.faults["bars"] = simulation.slow(61)  # So its oldest bar changes with each reply.

    taken = await simulation.run(through=TIME[3010], taken=BARS[:16])

    assert taken.tolist() == BARS[2281:3011].tolist()
    assert [line["event"].split(",")[0] for line in logs] == [
        f"{2281 - 16} bars are beyond the exchange's reach"
    ]
