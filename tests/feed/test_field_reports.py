"""What users of ccxt and of trading bots have met on real exchanges. Each test names its report."""

import asyncio
import gc

import aiohttp
import numpy as np
import pytest

from paperpace.demo.faults import Fault
from paperpace.exchange.capacity import overload
from paperpace.feed.feed import Feed
from paperpace.times import DAY, format_time
from parts.faults import FAULTS, altered, page, without
from parts.markets import MINUTE, market
from parts.simulation import STREAM, STREAMS, Simulation, during, first, in_turn, on

BARS = market(4000)
TIME = BARS["time"].tolist()
NOW = TIME[3000] + 20_000  # Bar 3000 is forming.
BINANCE, _, OKX, BYBIT, KRAKEN, _ = STREAMS
OTHER = STREAM._replace(symbol="BTC/USDT:USDT")


async def assert_nothing_is_amiss(simulation):
    assert (await simulation.run(through=TIME[3005])).tolist() == BARS[2950:3006].tolist()


@on(STREAMS)
async def test_volume_that_moves_after_the_close_is_one_revision(stream):
    """ccxt/ccxt#6742"""
    simulation = Simulation(BARS, NOW, stream)
    moved = altered({TIME[3001]: lambda row: row._replace(volume="7")})
    simulation.faults["bars"] = during(TIME[3012], TIME[3999], moved)

    assert (await simulation.run(through=TIME[3020])).tolist() == BARS[2950:3021].tolist()
    assert simulation.revised[["time", "volume"]].tolist() == [(TIME[3001], 7)]


@pytest.mark.parametrize(("settle", "spoiled"), [(2, 5), (15, 0)])
async def test_a_longer_settle_waits_out_a_bar_that_is_unstable_at_first(settle, spoiled):
    """marianogappa/crypto-candles#4"""
    simulation = Simulation(BARS, NOW, settle_seconds=settle)
    simulation.faults["bars"] = lambda call: altered(
        {t: lambda row: row._replace(volume="7") for t in TIME[2990:3010] if call.now < t + 70_000}
    )
    taken = await simulation.run(through=TIME[3005])
    assert (taken[:-1]["volume"] == 7).sum() == len(simulation.revised) == spoiled


@on(STREAMS)
@pytest.mark.parametrize(("seconds", "lost"), [(20, []), (9999, [3002])])
async def test_a_placeholder_is_never_taken_and_becomes_a_gap_if_it_stays(stream, seconds, lost):
    """ccxt/ccxt#6888"""
    simulation = Simulation(BARS, NOW, stream)
    placeholder = altered({TIME[3002]: lambda row: row._replace(open=None, volume="0")})
    simulation.faults["bars"] = during(TIME[3002], TIME[3003] + seconds * 1000, placeholder)

    taken = await simulation.run(through=TIME[3005])

    assert taken.tolist() == np.delete(BARS[:3006], lost)[2950:].tolist()
    assert set(simulation.errors) == {"bad_reply"}


async def test_a_poll_that_comes_too_early_is_retried_within_a_second():
    """freqtrade/freqtrade#7708"""
    simulation = Simulation(BARS, NOW)
    simulation.faults["bars"] = Fault(age=2300)
    await assert_nothing_is_amiss(simulation)
    assert 2.3 <= min(simulation.delays[1:]) <= max(simulation.delays[1:]) <= 2.5


async def test_two_hundred_streams_that_close_together_are_served_together():
    """freqtrade/freqtrade#12460"""
    streams = [STREAM._replace(symbol=f"A{n}/USDT:USDT") for n in range(200)]
    simulation = Simulation(BARS, NOW, others=streams)

    async with simulation.following(*streams) as delays:
        await simulation.clock.sleep(2 * 60)

    assert [d for each in delays.values() for d in each[1:]] == pytest.approx([2] * 400, abs=0.01)
    assert overload(simulation.exchange, streams) is None


async def test_a_bar_that_opens_in_the_hosts_future_is_not_taken_as_closed():
    """freqtrade/freqtrade#11139"""
    simulation = Simulation(BARS, NOW)
    simulation.clock.host_error = -75
    await assert_nothing_is_amiss(simulation)
    assert simulation.exchange.clock.offset_seconds == pytest.approx(75, abs=0.01)


async def test_the_last_row_is_kept_if_it_has_finished():
    """freqtrade/freqtrade#8678"""
    simulation = Simulation(BARS[:2990], NOW)
    assert (await simulation.run(through=TIME[2989])).tolist() == BARS[2940:2990].tolist()
    assert simulation.clock.elapsed < 5


async def test_a_venue_that_never_sends_the_forming_bar_is_followed():
    """ccxt/ccxt#25289"""
    simulation = Simulation(BARS, NOW, patience_seconds=30)
    simulation.faults["bars"] = FAULTS["no newest row"]
    await assert_nothing_is_amiss(simulation)
    assert simulation.delays[1:] == pytest.approx([30] * 7, abs=0.01)


@on(STREAMS)
async def test_an_hour_of_maintenance_is_a_gap_with_nothing_invented(stream):
    """ccxt/ccxt#8068, nautechsystems/nautilus_trader#4594"""
    bars = np.delete(BARS, np.arange(3002, 3062))
    simulation = Simulation(bars, NOW, stream)
    simulation.faults["bars"] = during(TIME[3010], TIME[3060], page(503))
    assert (await simulation.run(through=TIME[3064])).tolist() == bars[2950:3005].tolist()


@pytest.mark.parametrize("start", [100, 1000])
async def test_days_of_bars_off_the_grid_are_counted_errors_and_a_gap(start):
    """binance/binance-public-data#14"""
    bars = BARS.copy()
    bars["time"][200:2500] += 14_789
    simulation = Simulation(bars, NOW, BINANCE)

    taken = await simulation.run(through=TIME[3001], history=(2950 - start) * MINUTE)

    assert taken.tolist() == [*BARS[start:200].tolist(), *BARS[2500:3002].tolist()]
    assert set(simulation.errors) == {"bad_reply"}


async def test_a_client_that_skips_the_first_bar_asked_for_loses_none():
    """ccxt/ccxt#21036"""
    simulation = Simulation(BARS, NOW, OKX)
    simulation.faults["bars"] = FAULTS["no oldest row"]
    taken = await simulation.run(through=TIME[3002], history=1000 * MINUTE)
    assert taken.tolist() == BARS[1950:3003].tolist()


async def test_a_long_page_that_starts_later_than_asked_makes_no_gap(logs):
    """ccxt/ccxt#25679"""
    simulation = Simulation(BARS, NOW)
    simulation.faults["bars"] = Fault(rows=lambda rows: rows[-200:])
    taken = await simulation.run(through=TIME[3002], history=2500 * MINUTE)
    assert (taken.tolist(), logs) == (BARS[450:3003].tolist(), [])


async def test_history_beyond_krakens_reach_is_reported(logs):
    """ccxt/ccxt#5614"""
    taken = await Simulation(BARS, NOW, KRAKEN).run(through=TIME[3001], history=DAY)
    assert taken.tolist() == BARS[2281:3002].tolist()
    assert [(line["log_level"], line["first_bar"]) for line in logs] == [
        ("warning", format_time(TIME[2281]))
    ]


@pytest.mark.parametrize("fault", [None, FAULTS["reversed"]])
async def test_the_order_of_rows_does_not_decide_which_is_forming(fault):
    """nautechsystems/nautilus_trader#2497"""
    simulation = Simulation(BARS, NOW, BYBIT)
    simulation.faults["bars"] = fault
    await assert_nothing_is_amiss(simulation)


async def test_bars_that_close_during_a_slow_backfill_come_once():
    """exdx/Titan#12"""
    simulation = Simulation(BARS, NOW, OKX)
    simulation.faults["bars"] = first(8, simulation.slow(45))
    taken = await simulation.run(through=TIME[3010], history=2000 * MINUTE)
    assert taken.tolist() == BARS[950:3011].tolist()


async def test_a_bar_that_vanishes_and_returns_comes_once():
    """BingX-API/BingX-swap-api-doc#32"""
    simulation = Simulation(BARS, NOW)
    simulation.faults["bars"] = in_turn(None, None, without(*TIME[3000:3003]), without(TIME[3000]))
    await assert_nothing_is_amiss(simulation)
    assert not len(simulation.revised)


@on(STREAMS)
async def test_a_rate_limit_slows_every_stream_of_the_venue(stream):
    """ccxt/ccxt#10273"""
    streams = [stream._replace(symbol=stream.symbol.replace("ETH", f"A{n}")) for n in range(10)]
    simulation = Simulation(BARS, NOW, stream, streams)
    start, end = TIME[3001], TIME[3005]
    simulation.faults["bars"] = during(start, end, FAULTS["rate limit"])

    async with simulation.following(*streams) as delays:
        await simulation.clock.sleep(12 * 60)

    times = np.array(simulation.times_asked("bars"))
    assert np.diff(times[(times > start) & (times < end + 5 * MINUTE)]).max() > MINUTE
    assert set(simulation.errors) == {"rate_limited"}
    assert max(each[-1] for each in delays.values()) < 20


async def test_a_ban_silences_every_stream_for_as_long_as_it_lasts():
    """sammchardy/python-binance#128"""
    simulation = Simulation(BARS, NOW, others=[OTHER])
    simulation.faults["bars"] = during(TIME[3001], TIME[3002], page(418, retry_after="3600"))

    async with simulation.following(STREAM, OTHER) as delays:
        await simulation.clock.sleep(3800)

    assert not [call for call in simulation.calls if TIME[3001] + 2100 < call.now < TIME[3061]]
    assert [each[-1] for each in delays.values()] == pytest.approx([2, 2], abs=0.01)


@on(STREAMS)
async def test_a_geo_block_is_named_with_a_way_out_and_retried_slowly(stream, logs):
    """ccxt/ccxt#15872"""
    simulation = Simulation(BARS, NOW, stream)
    simulation.faults["markets"] = FAULTS["geo-block"]

    async with simulation.following(*(stream._replace(symbol=f"A{n}/B") for n in range(20))):
        await simulation.clock.sleep(600)

    (line,) = logs
    cause, _, advice = line["event"].partition(": try another --exchange, such as ")
    assert "country (HTTP 451)" in cause
    assert advice
    assert stream.exchange not in advice
    assert simulation.errors["blocked"] < 25


async def test_a_frozen_stream_gives_nothing_until_it_thaws():
    """ccxt/ccxt#22194"""
    simulation = Simulation(BARS, NOW, OKX)
    frozen = TIME[3001] + 10_000
    simulation.faults["bars"] = lambda call: Fault(
        age=call.now - frozen if frozen < call.now < frozen + 290_000 else 0
    )
    assert (await simulation.run(through=TIME[3008])).tolist() == BARS[2950:3009].tolist()
    assert len(simulation.delays) < 8


async def test_a_long_run_keeps_one_connection_and_grows_in_nothing():
    """ccxt/ccxt#2297, ccxt/ccxt#27746"""
    simulation, ports, sizes = Simulation(BARS, NOW), set(), []

    def note(call):
        ports.add(call.request.transport.get_extra_info("peername"))
        simulation.calls.clear()

    simulation.faults["bars"] = note
    async with simulation.following(STREAM):
        for _ in range(2):
            await simulation.clock.sleep(200 * 60)
            for _ in range(2):
                await asyncio.sleep(0)
                gc.collect()
            sizes.append((len(asyncio.all_tasks()), len(gc.get_objects())))

    (tasks, objects), (later_tasks, later_objects) = sizes
    assert (len(ports), later_tasks) == (1, tasks)
    assert later_objects - objects < 200


async def test_a_feed_cancelled_in_mid_request_leaves_no_session_open():
    """ccxt/ccxt#12429"""
    simulation, asked = Simulation(BARS, NOW), asyncio.Event()
    simulation.faults["bars"] = lambda _: asked.set() or Fault(delay=asyncio.Event().wait)

    async with simulation.connected() as exchange:
        task = asyncio.ensure_future(anext(Feed(exchange, STREAM, simulation.clock).batches(5, 0)))
        await asked.wait()
        session: aiohttp.ClientSession = exchange._client.session
        task.cancel()

    assert (session.closed, task.cancelled()) == (True, True)


@pytest.mark.parametrize("weekday", range(7))
async def test_weeks_may_start_on_any_day(weekday):
    """ccxt/ccxt#25046"""
    weeks = market(60, period=7 * DAY, start=(2800 * 7 + weekday) * DAY)
    simulation = Simulation(weeks, weeks["time"][55] - MINUTE, BYBIT._replace(timeframe="1w"))
    assert (await simulation.run(through=weeks["time"][54])).tolist() == weeks[4:55].tolist()
