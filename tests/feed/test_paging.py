"""Paging on every tested exchange: pages, empty stretches, listings, and how far back one goes."""

import numpy as np
import pytest

from paperpace.config.settings import ExchangeSettings
from paperpace.errors import InputError
from paperpace.exchange import quirks
from paperpace.exchange.client import Exchange
from paperpace.stream import Stream
from paperpace.times import DAY
from parts.faults import FAULTS
from parts.markets import MINUTE, market
from parts.simulation import (
    FURTHER_STREAMS,
    STREAMS,
    SimulatedClock,
    Simulation,
    in_turn,
    on,
)

BARS = market(3010)
TIME = BARS["time"].tolist()
NOW = TIME[3000] + 20_000  # Bar 3000 is forming.
YEAR = 365 * DAY
OKX, COINBASE = STREAMS[2], STREAMS[5]


def with_daily_bars(simulation_bars, stream):
    times, firsts = np.unique(simulation_bars["time"] // DAY * DAY, return_index=True)
    days = simulation_bars[firsts]
    days["time"] = times
    return {stream._replace(timeframe="1d"): days}


def test_the_exchanges_called_tested_are_those_tested_here():
    assert {stream.exchange for stream in STREAMS + FURTHER_STREAMS} == set(quirks.TESTED)


@on(FURTHER_STREAMS)
async def test_a_history_with_holes_and_a_long_halt_comes_whole_and_runs_on_into_live(stream):
    bars = np.delete(BARS, [7, 1999, *range(300, 1500)])
    simulation = Simulation(bars, NOW, stream)
    taken = await simulation.run(through=TIME[3003], history=2950 * MINUTE)
    assert taken.tolist() == bars[bars["time"] <= TIME[3003]].tolist()
    assert (simulation.errors, simulation.delays[-1] <= 3) == ({}, True)


@on(FURTHER_STREAMS)
@pytest.mark.parametrize("timeframe", ["1d", "1w"])
async def test_long_bars_come_whole_from_before_the_listing(stream, timeframe):
    stream = stream._replace(timeframe=timeframe)
    bars = market(480, period=stream.period, start=(2200 * 7 + 4) * DAY)
    simulation = Simulation(bars, bars["time"][-1] + DAY / 2, stream)
    taken = await simulation.run(through=bars["time"][-2], history=1200 * stream.period)
    assert (taken.tolist(), simulation.errors) == (bars[:-1].tolist(), {})


async def test_an_unknown_exchange_is_trusted_only_as_far_as_it_has_been_seen_to_serve(monkeypatch):
    monkeypatch.setitem(quirks._QUIRKS, "mexc", quirks.Quirks())  # ccxt declares 1,000 for 500.
    bars = np.delete(BARS, range(16, 600))[:400]
    simulation = Simulation(bars, NOW, Stream("mexc", "ETH/USDT", "1m"))
    assert (await simulation.run(bars["time"][-2], taken=bars[:16])).tolist() == bars[
        16:-1
    ].tolist()


@on([OKX, COINBASE])
@pytest.mark.parametrize(("daily", "most"), [(True, 30), (False, 45)])
async def test_a_young_markets_listing_is_found_in_a_few_requests(stream, daily, most):
    simulation = Simulation(BARS, NOW, stream, with_daily_bars(BARS, stream) if daily else ())
    assert (await simulation.run(through=TIME[2999], history=YEAR)).tolist() == BARS[:3000].tolist()
    assert len(simulation.times_asked("bars")) <= most


async def test_a_halt_of_many_pages_is_not_mistaken_for_the_time_before_the_listing(logs):
    bars = BARS[2800:].copy()
    bars["time"][:100] -= 4 * DAY
    simulation = Simulation(bars, NOW, OKX, with_daily_bars(bars, OKX))
    simulation.faults["bars"] = simulation.slow(1)
    assert (await simulation.run(through=TIME[2999], history=YEAR)).tolist() == bars[:200].tolist()
    assert "reading the history" in [line["event"] for line in logs]


async def test_daily_bars_that_begin_too_late_cost_no_history():
    ((daily, days),) = with_daily_bars(BARS, OKX).items()
    simulation = Simulation(BARS, NOW, OKX, {daily: days[1:]})
    taken = await simulation.run(through=TIME[2999], history=5 * DAY)
    assert taken.tolist() == BARS[:3000].tolist()


def refusing_beyond(periods):
    def fault(call):
        too_old = int(call.request.query["startTime"]) < call.now - periods * MINUTE
        return FAULTS["delisted"] if too_old else None

    return fault


@pytest.mark.parametrize("taken", [0, 16])
async def test_a_start_that_is_refused_for_its_age_moves_up_to_what_is_served(taken):
    simulation = Simulation(BARS, NOW)
    simulation.faults["bars"] = refusing_beyond(1500)
    bars = await simulation.run(through=TIME[3001], history=YEAR, taken=BARS[:taken])
    assert bars.tolist() == BARS[1502:3002].tolist()
    assert simulation.errors["refused"] < 20


@pytest.mark.parametrize("count", range(3, 8))
async def test_refusals_that_pass_are_not_taken_for_a_limit_of_age(count):
    simulation = Simulation(BARS, NOW)
    simulation.faults["bars"] = in_turn(*[FAULTS["delisted"]] * count)
    assert (await simulation.run(TIME[3001], taken=BARS[:16])).tolist() == BARS[16:3002].tolist()


async def test_gate_is_not_asked_for_more_than_it_keeps():
    stream, bars = Stream("gate", "ETH/USDT", "1m"), market(10_200)
    simulation = Simulation(bars, bars["time"][-1] + 20_000, stream)
    taken = await simulation.run(through=bars["time"][-2], history=YEAR)
    assert (taken.tolist(), simulation.errors) == (bars[300:-1].tolist(), {})


@pytest.mark.parametrize(
    ("name", "lacking", "having", "timeframe"),
    [
        ("mexc", "A/USDT", "A/USDT:USDT", "8h"),
        ("bitget", "A/USDT", "A/USDT:USDT", "2h"),
        ("kucoin", "A/USDT:USDT", "A/USDT", "3m"),
    ],
)
def test_a_timeframe_that_one_type_of_market_lacks_is_refused(name, lacking, having, timeframe):
    exchange = Exchange(name, ExchangeSettings(), SimulatedClock(NOW))
    exchange.check_timeframe(timeframe, having)
    with pytest.raises(InputError, match=f"unknown {name} {lacking} timeframe '{timeframe}'"):
        exchange.check_timeframe(timeframe, lacking)
