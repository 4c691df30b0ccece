"""Wrong replies to a request for the time."""

import pytest
from structlog.testing import capture_logs

from paperpace.demo.faults import Fault
from parts.markets import MINUTE, market
from parts.simulation import STREAM, STREAMS, Simulation, during, first, on

BARS = market(200)
TIME = BARS["time"].tolist()
NOW = TIME[100] + 20_000  # Bar 100 is forming.
AHEAD = Fault(age=-10 * MINUTE)
COINBASE = STREAMS[5]


@on([STREAM, COINBASE])
@pytest.mark.parametrize("host_error", [0, 600, -600, 86_400])
@pytest.mark.parametrize("wrong", [None, AHEAD, during(TIME[103], TIME[199], AHEAD)])
async def test_a_time_that_is_ahead_admits_no_forming_bar(stream, host_error, wrong):
    simulation = Simulation(BARS, NOW, stream)
    simulation.clock.host_error = host_error
    simulation.faults["time"] = first(2, AHEAD) if wrong is None else wrong
    assert (await simulation.run(through=TIME[115]))[-30:].tolist() == BARS[86:116].tolist()


@pytest.mark.parametrize("wrong", ["at first", "later"])
async def test_bars_are_on_time_again_soon_after_a_time_that_was_ahead(wrong):
    simulation = Simulation(BARS, NOW)
    later = during(TIME[103], TIME[199], AHEAD)
    simulation.faults["time"] = first(2, AHEAD) if wrong == "at first" else later
    await simulation.run(through=TIME[112])
    assert simulation.delays[-10:] == pytest.approx([2] * 10, abs=0.1)


@pytest.mark.parametrize("frozen", [NOW - 10 * MINUTE, NOW - 50_000, NOW, TIME[103]])
async def test_a_cached_time_does_not_hold_the_stream_back(frozen):
    simulation = Simulation(BARS, NOW)
    simulation.faults["time"] = lambda call: Fault(age=max(call.now - frozen, 0))
    assert (await simulation.run(through=TIME[125]))[-30:].tolist() == BARS[96:126].tolist()
    assert simulation.delays[-15:] == pytest.approx([2] * 15, abs=0.1)
    assert set(simulation.errors) == {"bad_reply"}


@pytest.mark.parametrize("since", [0, TIME[103]])
async def test_a_time_that_runs_ten_minutes_behind_does_not_hold_the_stream_back(since):
    simulation = Simulation(BARS, NOW)
    simulation.faults["time"] = during(since, TIME[199], Fault(age=10 * MINUTE))
    await simulation.run(through=TIME[115])
    assert simulation.delays[-10:] == pytest.approx([2] * 10, abs=0.1)


@pytest.mark.parametrize(("host_error", "latest"), [(0, 32), (-600, 95), (600, 95)])
async def test_with_no_call_for_the_time_a_bar_does_not_wait_for_the_next_trade(host_error, latest):
    simulation = Simulation(BARS[:103], NOW, COINBASE)
    simulation.clock.host_error, simulation.lacks = host_error, ["fetchTime"]
    assert (await simulation.run(through=TIME[102])).tolist() == BARS[50:103].tolist()
    assert 30 <= simulation.delays[-1] <= latest
    assert not simulation.times_asked("time")


@pytest.mark.parametrize(("host_error", "told"), [(0, []), (600, [-600]), (-600, [600])])
async def test_a_clock_that_differs_from_the_hosts_is_logged_once(host_error, told):
    simulation = Simulation(BARS, NOW)
    simulation.clock.host_error = host_error
    with capture_logs() as logs:
        await simulation.run(through=TIME[115])
    assert [line["seconds_ahead"] for line in logs if "seconds_ahead" in line] == told
