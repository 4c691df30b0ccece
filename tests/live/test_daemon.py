"""The daemon as a process, through the real ccxt client, against the stand-in."""

import asyncio
import json
import os
import signal
import socket
import time

import pytest
from aiohttp import web

from paperpace.demo.stand_in import StandIn
from paperpace.stream import Stream
from paperpace_strategies.features.bars import joined
from paperpace_strategies.plan.line_up import DEFAULT_LINE_UP
from paperpace_strategies.plan.plan import Plan
from parts.machine import free_port, until
from parts.markets import START, market, reference_bars, replayed
from parts.process import running, samples

FAST = Stream("binance", "ETH/USDT", "1s")
FAST_FLAGS = ["run", "--exchange", "binance", "--symbol", "ETH/USDT", "--timeframe", "1s"]
PUBLIC_READS = {"exchangeInfo", "time", "klines", "ticker/bookTicker", "fundingRate"}
AVAILABILITY = "paperpace/availability"
HUNG = """
import threading

class Hung:
    def predict_proba_one(self, x):
        threading.Event().wait()

    def learn_one(self, x, y):
        pass
"""


def now():
    return int(time.time() * 1000)


def recent_market(seed=0, period=1000):
    return market(1000, seed, period, start=(now() // period - 500) * period)


def fast_daemon(folder, url, *flags, **variables):
    feed = {"exchanges__binance__base_url": url, "exchanges__binance__settle_seconds": 0.1}
    return running(folder, *FAST_FLAGS, *flags, **feed, **variables)


@pytest.fixture
async def url():
    async with StandIn({FAST: recent_market()}, now).serving() as url:
        yield url


def assert_is_a_replay(status, bars, period=1000, plan=None):
    seen = bars[(bars["time"] >= status["first_bar"]) & (bars["time"] <= status["last_bar"])]
    expected = replayed(seen, period, plan)
    assert {key: status[key] for key in expected} == expected


@pytest.mark.parametrize("source", ["synthetic", "real"])
async def test_the_daemon_gives_a_replays_results_and_cannot_trade(tmp_path, source):
    stream = Stream("binanceusdm", "ETH/USDT:USDT", "15m")
    first = START - START % stream.period
    bars = reference_bars() if source == "real" else market(3000, 0, stream.period, first)
    expected, labels = replayed(bars, stream.period), stream._asdict()
    # The exchange's clock stands just short of the last bar's close until the history is in.
    clock = [int(bars["time"][-1]) + stream.period - 1000]
    requests = []

    @web.middleware
    async def record(request, handler):
        requests.append((request.method, request.path, {*request.query}, {*request.headers}))
        return await handler(request)

    successor = bars[-1:].copy()
    successor["time"] += stream.period
    async with (
        StandIn({stream: joined(bars, successor)}, lambda: clock[0]).serving(record) as url,
        running(tmp_path, "run", "--history", "1y", exchanges__binanceusdm__base_url=url) as daemon,
    ):
        await daemon.until_all(lambda s: (s["state"], s["bars"]) == ("live", len(bars) - 1))
        clock[0] += 2000
        (served,) = await daemon.until_all(lambda status: status["bars"] == len(bars))
        value = samples((await daemon.get("/metrics"))[1])
        assert await daemon.get("/readyz") == (200, "ok\n")
        assert await daemon.stop() == 0

    assert served == served | expected | labels | {"state": "live", "error": None}
    assert value("paperpace_bars_scored_total", **labels) == len(bars) - 326
    assert value("paperpace_last_bar_timestamp_seconds", **labels) == expected["last_bar"] / 1000
    assert value("paperpace_publish_delay_seconds", **labels) >= 2
    for name in DEFAULT_LINE_UP:
        for metric in ("log_loss", "turnover_total", "parameter_drift", "net_log_return"):
            found = value(f"paperpace_{metric}", **labels, strategy=name)
            assert found == expected["strategies"][name][metric.removesuffix("_total")]
    assert (daemon.stdout, {line["level"] for line in daemon.log}) == ("", {"info"})

    # The exchange saw public reads, unsigned, and nothing else.
    methods, paths, parameters, headers = zip(*requests, strict=True)
    assert set(methods) == {"GET"}
    assert {path.removeprefix("/fapi/v1/") for path in paths} <= PUBLIC_READS
    assert set().union(*parameters) <= {"symbol", "interval", "startTime", "endTime", "limit"}
    assert set().union(*headers) <= {"Host", "User-Agent", "Accept", "Accept-Encoding"}


async def test_many_streams_share_a_process_and_one_client_for_each_exchange(tmp_path):
    streams = [
        Stream(exchange, f"{base}/USDT{margin}", timeframe)
        for exchange, margin in (("binance", ""), ("binanceusdm", ":USDT"))
        for base in ("ETH", "BTC")
        for timeframe in ("1s", "1m")
    ]
    markets = {stream: recent_market(seed, stream.period) for seed, stream in enumerate(streams)}
    paths = []

    @web.middleware
    async def record(request, handler):
        paths.append(request.path)
        return await handler(request)

    async with StandIn(markets, now).serving(record) as url:
        (tmp_path / "settings.toml").write_text(f"""
            exchanges.binance.base_url = "{url}"
            exchanges.binanceusdm.base_url = "{url}"
            strategy.slow = {{ policy = "online", learning_rate = 0.002 }}
            [[streams]]
            exchange = "binance"
            symbols = ["ETH/USDT", "BTC/USDT"]
            timeframes = ["1s", "1m"]
            [[streams]]
            symbols = ["ETH/USDT:USDT", "BTC/USDT:USDT"]
            timeframes = ["1s", "1m"]
        """)
        async with running(tmp_path, "run", "--config", "settings.toml") as daemon:
            statuses = await daemon.until_all(
                lambda s: s["state"] == "live" and (s["timeframe"] == "1m" or s["scored"] >= 3)
            )
            assert await daemon.stop(signal.SIGINT) == 0

    plan = Plan(strategy={"slow": {"policy": "online", "learning_rate": 0.002}})
    for stream, status in zip(streams, statuses, strict=True):
        assert_is_a_replay(status, markets[stream], stream.period, plan)
    assert paths.count("/api/v3/exchangeInfo") == 1
    lines = [
        (*map(line.get, Stream._fields), line["last_bar"]) for line in daemon.log if "new" in line
    ]
    assert len(lines) == len(set(lines))


async def test_sighup_reloads_and_a_hung_plug_in_fails_alone_and_lets_it_exit(tmp_path, url):
    (tmp_path / "hung.py").write_text(HUNG)
    (settings := tmp_path / "settings.toml").write_text("")
    async with fast_daemon(tmp_path, url, "--config", "settings.toml") as daemon:
        await daemon.until_all(lambda status: status["scored"])
        settings.write_text("plug_in_seconds = 0.2\nstrategy.hung.model = 'hung:Hung")
        os.kill(daemon.pid, signal.SIGHUP)
        await until(lambda: "the old ones stay: settings.toml" in daemon.stderr)

        settings.write_text(f"{settings.read_text()}'")
        os.kill(daemon.pid, signal.SIGHUP)
        (failed,) = await daemon.until_all(lambda status: status["condition"] == "strategy_failed")
        await daemon.until_all(lambda status: status["scored"] > failed["scored"])
        assert await daemon.stop() == 0

    assert "no answer within 0.2 s" in failed["strategies"]["hung"]["error"]
    assert not failed["strategies"]["online"]["error"]


async def test_an_unreachable_exchange_is_reported_and_retried(tmp_path):
    port, bars = free_port(), recent_market()
    async with fast_daemon(tmp_path, f"http://127.0.0.1:{port}") as daemon:
        (status,) = await daemon.until_all(lambda status: status["error"])
        assert status["error"].startswith("binance cannot be reached")
        assert await daemon.get("/healthz") == (200, "ok\n")
        assert await daemon.get("/readyz") == (503, "binance ETH/USDT 1s: retrying\n")
        value = samples((await daemon.get("/metrics"))[1])
        assert value("paperpace_feed_errors_total", exchange="binance", kind="unreachable") > 0

        async with StandIn({FAST: bars}, now).serving(port=port):
            (status,) = await daemon.until_all(lambda status: status["scored"])
            assert (await daemon.get("/"))[0] == 200

    assert_is_a_replay(status, bars)
    assert [line["level"] for line in daemon.log].count("warning") == 1


async def test_a_crash_fires_the_will_over_tls_and_the_password_stays_secret(tmp_path, url, broker):
    password = "hunter2 @/#é"
    port, ca_file = broker.secure("me", password)
    mqtt = {"url": f"mqtts://127.0.0.1:{port}", "username": "me", "password": password}
    await broker.start()
    async with (
        broker.watching() as topics,
        fast_daemon(tmp_path, url, mqtt=json.dumps(mqtt), mqtt__ca_file=ca_file) as daemon,
    ):
        await until(lambda: topics.get(AVAILABILITY) == "online")
        pages = [await daemon.get(path) for path in ("/", "/metrics", "/api/status", "/readyz")]
        await daemon.stop(signal.SIGKILL)
        await until(lambda: topics[AVAILABILITY] == "offline")

    assert await broker.retained(AVAILABILITY) == "offline"
    assert "hunter2" not in f"{pages} {topics} {daemon.stderr} {daemon.stdout}"


async def test_a_frozen_broker_holds_up_neither_bars_nor_the_exit(tmp_path, url, broker):
    await broker.start()
    async with fast_daemon(tmp_path, url, mqtt__url=broker.url) as daemon:
        (status,) = await daemon.until_all(lambda status: status["scored"])
        assert await broker.retained(AVAILABILITY) == "online"
        broker.process.send_signal(signal.SIGSTOP)
        await daemon.until_all(lambda later: later["scored"] >= status["scored"] + 3)
        assert await daemon.stop() == 0
    assert {line["level"] for line in daemon.log} == {"info"}


async def test_it_stops_in_time_while_the_exchange_and_a_tls_handshake_hang(tmp_path):
    asked = asyncio.Event()

    @web.middleware
    async def hang(request, handler):
        if request.path.endswith("klines"):
            asked.set()
            await asyncio.Future()
        return await handler(request)

    with socket.create_server(("127.0.0.1", 0)) as silent:
        silent.setblocking(False)
        broker_url = f"mqtts://127.0.0.1:{silent.getsockname()[1]}"
        async with (
            StandIn({FAST: recent_market()}, now).serving(hang) as url,
            fast_daemon(tmp_path, url, mqtt__url=broker_url) as daemon,
            asyncio.timeout(60),
        ):
            connection, _ = await asyncio.get_running_loop().sock_accept(silent)
            with connection:
                await asked.wait()
                assert await daemon.stop() == 0
    assert [line["event"] for line in daemon.log] == ["started", "stopping"]


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        (["--exchange", "binanse"], "unknown exchange 'binanse'; nearest: binance, "),
        (["--symbol", "ETH/USTD"], "unknown binance symbol 'ETH/USTD'; choose from: ETH/USDT"),
        (["--timeframe", "16m"], "unknown binance timeframe '16m'; choose from: "),
        (["--add", "gate"], "unknown strategy 'gate'; choose from: gated, "),
        (["--config", "none.toml"], "none.toml: No such file or directory"),
        (["--port", "{port}"], "port {port} on 127.0.0.1 is in use; choose another with --port"),
    ],
)
async def test_bad_input_gets_one_line_and_status_two(tmp_path, url, flags, message):
    port = url.rpartition(":")[2]
    async with fast_daemon(tmp_path, url, *(flag.format(port=port) for flag in flags)) as daemon:
        assert await daemon.exit_status() == 2
    (line,) = daemon.stderr.splitlines()
    assert line.startswith(f"paperpace: {message.format(port=port)}")
