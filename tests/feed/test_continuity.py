"""Series that break, and markets that stop."""

import numpy as np
import pytest

from paperpace.demo.faults import Fault
from paperpace.feed.continuity import DiscontinuityError, are_other_markets
from paperpace.times import format_time
from paperpace_strategies.features.bars import PRICES
from parts.faults import DELISTED, FAULTS, scaled
from parts.markets import market
from parts.simulation import STREAM, STREAMS, Simulation, during, first, in_turn, on

BARS = market(1100)
TIME = BARS["time"].tolist()
NOW = TIME[1000] + 20_000  # Bar 1000 is forming.
BINANCE, _, OKX, *_ = STREAMS
RESET = "`paperpace reset --exchange {0} --symbol {1} --timeframe {2}`"


def times(factor, since):
    bars = BARS.copy()
    for price in PRICES:
        bars[price][since:] *= factor
    return bars


async def stops(simulation, stream, reason, **options):
    with pytest.raises(DiscontinuityError, match=reason) as caught:
        await simulation.run(through=TIME[1050], **options)
    assert RESET.format(*stream) in str(caught.value)
    assert str(stream) not in str(caught.value)  # Whatever shows the reason names the stream.
    assert simulation.clock.true_now() < TIME[1012]


@on([STREAM, OKX])
@pytest.mark.parametrize("factor", [1000, 0.19])
@pytest.mark.parametrize(
    ("at", "gap", "stored"),
    [(1003, 0, 0), (1003, 3, 0), (900, 0, 500), (900, 400, 500), (500, 0, 500)],
)
async def test_a_jump_stops_the_stream_at_the_bar_before(stream, factor, at, gap, stored):
    bars = np.delete(times(factor, at), range(at - gap, at))
    simulation = Simulation(bars, NOW, stream)
    await stops(
        simulation, stream, f"jumps .* at {format_time(TIME[at])}", taken=BARS[:stored][-16:]
    )
    assert simulation.taken.tolist() == BARS[stored or 950 : at - gap].tolist()


async def test_a_fourfold_jump_is_a_move():
    bars = times(0.25, 1002)
    assert (await Simulation(bars, NOW).run(through=TIME[1004])).tolist() == bars[950:1005].tolist()


@pytest.mark.parametrize("factor", [1000, 1.01])
@pytest.mark.parametrize(("since", "stored"), [(TIME[1003], 0), (0, 500), (0, 1000)])
async def test_restated_prices_stop_the_stream_before_any_is_taken(factor, since, stored):
    simulation = Simulation(BARS, NOW)
    simulation.faults["bars"] = during(since, TIME[-1], scaled(factor))
    await stops(simulation, STREAM, "past prices are not those", taken=BARS[:stored][-16:])
    assert simulation.taken.tolist() == ([] if stored else BARS[950:1002].tolist())


@on([STREAM, OKX])
@pytest.mark.parametrize(("at", "stored"), [(1003, 0), (0, 500), (700, 500)])
async def test_a_moved_grid_stops_the_stream(stream, at, stored):
    bars = BARS.copy()
    bars["time"][at:] += 30_000
    await stops(Simulation(bars, NOW, stream), stream, "other times", taken=BARS[:stored][-16:])


@pytest.mark.parametrize("fault", [scaled(1000), scaled(1000, TIME[1001]), FAULTS["off the grid"]])
async def test_a_break_in_two_replies_stops_nothing(fault):
    simulation = Simulation(BARS, NOW)
    simulation.faults["bars"] = in_turn(None, None, fault, fault, None, None, fault, fault)
    assert (await simulation.run(through=TIME[1006])).tolist() == BARS[950:1007].tolist()


@pytest.mark.parametrize(
    ("at", "change"), [(920, "price"), (980, "price"), (920, "grid"), (980, "grid")]
)
async def test_a_new_record_starts_after_a_break_in_its_warm_up(at, change):
    bars = times(1000 if change == "price" else 1, at)
    bars["time"][at:] += 30_000 * (change == "grid")
    bars = np.delete(bars, range(930, 970))  # So the warm-up reaches further back.
    taken = await Simulation(bars, NOW).run(through=TIME[1002])
    assert taken[:1].tolist() == bars[bars["time"] >= TIME[at]][:1].tolist()


async def test_a_stored_close_that_strays_is_no_jump():
    stored = BARS[984:1000].copy()
    stored["close"][-1] *= 1000
    taken = await Simulation(BARS, NOW).run(through=TIME[1001], taken=stored)
    assert taken.tolist() == BARS[1000:1002].tolist()


def test_revisions_do_not_make_another_market():
    revised = BARS[:16].copy()
    revised["close"] *= 1.1
    assert not are_other_markets(BARS, revised)
    assert not are_other_markets(BARS[:16], times(2, 8))
    assert not are_other_markets(BARS[:16], times(2, 0)[15:])
    assert are_other_markets(BARS[:1], times(2, 0))
    assert are_other_markets(BARS[:16], times(1.001, 7))


@pytest.mark.parametrize("stream", [BINANCE, STREAM], ids=["no more bars", "flat bars"])
@pytest.mark.parametrize("last", [700, 1002])
async def test_a_delisted_market_is_named_and_its_padding_is_not_learned(stream, last):
    bars = BARS[: last + 1] if stream == BINANCE else BARS.copy()
    for price in PRICES:
        bars[price][last + 1 :] = BARS["close"][last]
    bars["volume"][last + 1 :] = 0
    simulation = Simulation(bars, NOW, stream)
    simulation.faults["markets"] = during(TIME[last + 1], TIME[-1], DELISTED)

    async with simulation.following(stream):
        await simulation.clock.sleep(20 * 60)
        error = simulation.feeds[stream].error

    assert str(error).endswith(f"is not trading {stream.symbol} (it is delisted or suspended)")
    assert simulation.taken["time"].tolist() == TIME[995 : last + 1]
    assert len(simulation.times_asked("markets")) < 10


async def test_a_market_goes_on_after_maintenance_and_keeps_its_own_idle_bars():
    bars = np.delete(BARS, range(1002, 1012))
    bars["volume"][1020] = 0
    simulation = Simulation(bars, NOW)
    simulation.faults["markets"] = during(TIME[1002], TIME[1012], DELISTED)
    assert (await simulation.run(through=TIME[1035])).tolist() == bars[950:1026].tolist()


@on(STREAMS)
@pytest.mark.parametrize(("replies", "stored"), [(1, 0), (12, 16)])
async def test_lists_of_markets_that_lack_a_symbol_do_not_fail_its_stream(stream, replies, stored):
    simulation = Simulation(BARS, NOW, stream, [stream._replace(symbol="A" + stream.symbol)])
    lacking = Fault(listings=lambda listings: [m for m in listings if m.base != "ETH"])
    simulation.faults["markets"] = first(replies, lacking)
    taken = await simulation.run(through=TIME[1001], taken=BARS[950 - stored : 950])
    assert taken.tolist() == BARS[950:1002].tolist()
