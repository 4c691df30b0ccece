import json
import time

import pytest

from paperpace.demo.stand_in import StandIn
from paperpace.stream import Stream
from parts.faults import DELISTED, FAULTS
from parts.machine import free_port
from parts.markets import MINUTE, market
from parts.process import running

ETH = Stream("binanceusdm", "ETH/USDT:USDT", "15m")


@pytest.fixture
async def url():
    start = (int(time.time()) // 900 - 50) * ETH.period
    markets = {
        ETH: market(99, period=15 * MINUTE, start=start),
        ETH._replace(timeframe="1m"): market(9),
    }
    async with StandIn(markets, lambda: int(time.time() * 1000) + 90_000).serving() as url:
        yield url


async def check(folder, url, *flags, **variables):
    variables = {"exchanges__binanceusdm__base_url": url} | variables
    async with running(folder, "check", *flags, **variables) as process:
        return await process.exit_status(), process.stdout.splitlines()


async def test_all_is_well_and_nothing_is_written_or_published(tmp_path, url, broker):
    await broker.start()
    async with broker.watching() as topics:
        status, lines = await check(tmp_path, url, mqtt__url=broker.url)

    assert (status, [line.split()[:2] for line in lines]) == (
        0,
        [
            ["ok", f"{subject}:"]
            for subject in ("settings", "journal", "binanceusdm", "broker", "notifications")
        ],
    )
    assert lines[2].endswith("; paperpace is tested on a stand-in for it")
    assert float(lines[2].partition("clock is ")[2].split()[0]) == pytest.approx(90, abs=10)
    assert (topics, (tmp_path / "data").exists()) == ({}, False)


async def test_every_problem_is_reported_in_one_run(tmp_path):
    (tmp_path / "journal.sqlite").write_text("nonsense" * 99)
    closed = f"127.0.0.1:{free_port()}"

    status, (_, journal, exchange, broker, _) = await check(
        tmp_path, f"http://{closed}", "--data-dir", ".", mqtt__url=f"mqtt://{closed}"
    )

    assert status == 1
    assert journal.startswith("FAILED journal: journal.sqlite is damaged")
    assert exchange.startswith("FAILED binanceusdm: binanceusdm cannot be reached")
    assert broker.startswith(f"FAILED broker: {closed}: ")


@pytest.mark.parametrize(
    ("table", "expected", "cause"),
    [
        ({"symbols": ["ETH/USDT:USTD"]}, 2, "choose from: ETH/USDT:USDT"),
        ({"timeframes": ["1m"]}, 1, "no bar in the last 100 periods"),
        ({"symbols": [f"A{n}/B:B" for n in range(2000)], "timeframes": ["1m"]}, 2, "rate limit"),
    ],
)
async def test_streams_that_cannot_run_are_named(tmp_path, url, table, expected, cause):
    status, lines = await check(tmp_path, url, streams=json.dumps([table]))
    assert (status, cause in lines[2]) == (expected, True)


async def test_a_ban_is_reported_and_not_waited_out(tmp_path):
    stand_in = StandIn({ETH: market(9)}, lambda: int(time.time() * 1000))
    stand_in.fault = lambda _: FAULTS["ban"]
    async with stand_in.serving() as url:
        status, lines = await check(tmp_path, url)
    assert (status, "none until" in lines[2]) == (1, True)


async def test_a_delisted_market_and_an_undelivered_test_fail_in_one_run(tmp_path):
    start = (int(time.time()) // 900 - 50) * ETH.period
    stand_in = StandIn({ETH: market(99, 0, ETH.period, start)}, lambda: int(time.time() * 1000))
    stand_in.fault = lambda _: DELISTED
    async with stand_in.serving() as url:
        hook = f"json://127.0.0.1:{free_port()}/hunter2"
        status, lines = await check(tmp_path, url, "--notify", notify__urls=hook)

    assert (status, lines[2]) == (
        1,
        f"FAILED binanceusdm: {ETH} is not trading: it is delisted or suspended",
    )
    assert lines[4].startswith("FAILED notifications: URL 1 (JSON) did not take the test")
    assert "hunter2" not in "".join(lines)
