import asyncio
import json

import pytest
from typer.testing import CliRunner

from paperpace.cli import app
from parts.markets import MINUTE, START, market
from parts.world import BTC, ETH, World


@pytest.fixture
def world(tmp_path):
    return World(tmp_path)


async def status(world, *flags):
    arguments = ["status", "--check", "--data-dir", str(world.folder), *flags]
    result = await asyncio.to_thread(CliRunner().invoke, app, arguments, catch_exceptions=False)
    return result.exit_code, result.stdout


def row(text, stream):
    (line,) = (line for line in text.splitlines() if line.startswith(f"{stream}  "))
    return " ".join(line.removeprefix(str(stream)).split())


async def test_it_tells_a_running_daemon_from_an_outage_and_from_a_stopped_one(world, logs):
    async with world.running(ETH.symbol, BTC.symbol, history="30m"):
        await world.until(ETH, state="live")
        await world.until(BTC, state="live")
        code, text = await status(world)
        assert (code, text.splitlines()[0]) == (
            0,
            f"A daemon is running at {world.board.url}/. All 2 streams are live.",
        )
        assert row(text, ETH).startswith("live none - ")
        assert max(map(len, text.splitlines())) <= 80

        world.down.add("all")
        world.skip(70)
        await world.until(ETH, state="live", condition="retrying")
        await world.until(BTC, state="live", condition="retrying")
        code, text = await status(world)
        assert (code, row(text, ETH).split()[0]) == (1, "retrying")
        assert "0 of 2 streams are live (2 retrying)" in text
        assert text.splitlines()[-1] == (
            "binanceusdm has been unreachable since 2023-11-15 04:55 UTC. "
            "It is being retried, for 2 streams."
        )

    code, text = await status(world)
    assert (code, row(text, BTC).split()[0]) == (1, "stopped")
    assert text.startswith(f"No daemon is running. This is the journal in {world.folder}/.")


async def test_streams_with_few_bars_or_none_are_listed_and_removed_ones_come_last(world, logs):
    young, unreachable = (ETH._replace(symbol=f"{base}/USDT:USDT") for base in ("NEW", "OFF"))
    world.markets |= {young: market(99, start=START + 394 * MINUTE), unreachable: market(500)}
    world.down.add("OFFUSDT")
    async with world.running(BTC.symbol):
        await world.until(BTC, state="live")
    async with world.running(young.symbol, unreachable.symbol):
        await world.until(young, bars=6)
        await world.until(unreachable, condition="retrying")
        _, text = await status(world)
        _, chosen = await status(world, "--json", "--symbol", unreachable.symbol)

    assert (row(text, young), row(text, unreachable)) == ("warming up", "retrying")
    assert "It has 6 of the warm-up's 326 bars, so forecasts start in about 5 hours." in text
    assert text.splitlines()[-1] == f"Removed from the settings, and kept in the journal: {BTC}"
    assert [stream["condition"] for stream in json.loads(chosen)["streams"]] == ["retrying"]

    stopped = json.loads((await status(world, "--json"))[1])
    assert stopped["running"] is False
    found = [(stream["bars"], stream["removed"]) for stream in stopped["streams"]]
    assert found == [(6, False), (0, False), (326, True)]


async def test_a_bar_that_does_not_come_makes_the_stream_late_before_it_stalls(world, logs):
    world.markets[ETH] = market(401)  # The last has no successor, and so is not taken.
    async with world.running(ETH.symbol):
        await world.until(ETH, state="live")
        world.skip(70)
        await world.until(ETH, state="live", condition="late")
        code, text = await status(world)

    assert (code, row(text, ETH)) == (1, "late")
    assert "The bar that closed at 2023-11-15 04:55 UTC has not come" in text


async def test_a_stream_in_the_settings_that_the_daemon_lacks_fails_the_check(world, monkeypatch):
    async with world.running(ETH.symbol):
        await world.until(ETH, state="live")
        tables = [{"symbols": [ETH.symbol, BTC.symbol], "timeframes": ["1m"]}]
        monkeypatch.setenv("PAPERPACE_STREAMS", json.dumps(tables))
        code, text = await status(world)
    assert (code, row(text, ETH), row(text, BTC)) == (1, "live", "not started")
