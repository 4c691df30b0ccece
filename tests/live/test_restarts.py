"""The real process, stopped in every way. `--kills 100` runs the full campaign."""

import asyncio
import csv
import json
import random
import resource
import signal
import time
from collections import defaultdict

import pytest

from paperpace.demo.stand_in import StandIn
from paperpace.journal.reader import Reader
from paperpace.stream import Stream
from paperpace_strategies.plan.plan import Plan
from parts.journal import command
from parts.machine import until
from parts.markets import market, replayed
from parts.process import running, samples

STREAMS = [Stream("binance", f"{base}/USDT", "1s") for base in ("ETH", "BTC", "SOL")]
HISTORY, LONGEST_STOP = 2000, 3000


class Exchange:
    """Its clock keeps the host's pace, and can be moved on while the daemon is down."""

    def __init__(self, folder, restarts=1):
        self.folder, self.skipped = folder, 0
        start = (int(time.time()) - HISTORY) * 1000
        count = HISTORY + (restarts + 1) * (LONGEST_STOP + 120)
        self.markets = {s: market(count, seed, 1000, start) for seed, s in enumerate(STREAMS)}
        self.serving = StandIn(
            self.markets, lambda: int((time.time() + self.skipped) * 1000)
        ).serving

    def daemon(self, url, command="run"):
        return running(
            self.folder,
            command,
            # Reaching past the listing, the search for it would outlast every life before a kill.
            history=f"{HISTORY - 400}s",
            experiment__allow_short=True,
            streams=json.dumps(
                [
                    {
                        "exchange": "binance",
                        "symbols": [s.symbol for s in STREAMS],
                        "timeframes": ["1s"],
                    }
                ]
            ),
            exchanges__binance__base_url=url,
            exchanges__binance__settle_seconds=0.1,
        )

    def assert_journal_holds(self, published):
        """The stored bars are the market's, each once, and no published forecast has changed."""
        reader = Reader(self.folder / "data")
        runs = {stream: reader.run(stream) for stream in reader.streams()}
        for stream, run in runs.items():
            first = self.markets[stream]["time"].searchsorted(run.bars["time"][0])
            assert (run.bars == self.markets[stream][first:][: len(run.bars)]).all()
            expected = replayed(run.bars, 1000, Plan(experiment={"allow_short": True}))
            assert run.summary.model_dump(mode="json", include={*expected}) == expected
        for status in published:
            if status["bars"] >= status["warmup_bars"]:
                run = runs[Stream(*map(status.get, Stream._fields))]
                for name, strategy in status["strategies"].items():
                    stored = run.forecasts[name][:][status["scored"]]
                    assert stored["probability"] == strategy["probability"]

    def assert_fills_are_whole(self, published):
        """Each starts where the last ended, and all that were published are among them."""
        command("verify", "--data-dir", self.folder / "data")
        for stream in STREAMS:
            flags = "--trades", "--data-dir", self.folder / "data", "--symbol", stream.symbol
            held, entries, bars = defaultdict(int), defaultdict(lambda: {0: None}), set()
            for fill in csv.DictReader(command("export", *flags).splitlines()):
                name, before, after = fill["strategy"], int(fill["before"]), int(fill["after"])
                assert held[name] == before != after
                bar = name, int(fill["time"]) // 1000
                assert bar not in bars
                bars.add(bar)
                held[name], turnover = after, max(entries[name]) + abs(after - before)
                entries[name][turnover] = float(fill["price"]) if after else None
            assert bars
            for status in (own for own in published if own["symbol"] == stream.symbol):
                for name, live in status["live"].items():
                    assert entries[name][live["turnover"]] == live["entry_price"]


async def test_kills_at_random_moments_lose_and_repeat_no_bar_or_fill(tmp_path, request):
    kills, dice, published = request.config.getoption("--kills"), random.Random(0), []
    exchange = Exchange(tmp_path, kills)
    async with exchange.serving() as url:
        for _ in range(kills):
            async with exchange.daemon(url) as daemon:
                published += await daemon.statuses()
                # Most moments fall in the catch-up, when the journal is busiest.
                moment = time.monotonic() + 3 * dice.random() ** 2
                while time.monotonic() < moment:
                    await asyncio.sleep(min(0.1, moment - time.monotonic()))
                    published += await daemon.statuses()
                await daemon.stop(signal.SIGKILL)
            assert {line["level"] for line in daemon.log} == {"info"}
            assert "recomputing" not in daemon.stderr
            exchange.skipped += dice.randrange(LONGEST_STOP)

        async with exchange.daemon(url) as daemon:
            published += await daemon.until_all(
                lambda s: (
                    s["state"] == "live" and any(own["turnover"] for own in s["live"].values())
                )
            )
            assert await daemon.stop() == 0

    exchange.assert_journal_holds(published)
    exchange.assert_fills_are_whole(published)
    for stream in range(len(STREAMS)):
        counts = [status["bars"] for status in published[stream :: len(STREAMS)]]
        assert counts == sorted(counts)
        last = published[stream :: len(STREAMS)][-1]["last_bar"]
        begins = exchange.markets[STREAMS[stream]]["time"][0]
        assert (last - begins) // 1000 >= HISTORY + exchange.skipped - 2


@pytest.mark.skipif(not hasattr(resource, "prlimit"), reason="it needs Linux's prlimit")
async def test_a_full_disk_stops_publishing_and_loses_nothing(tmp_path):
    exchange = Exchange(tmp_path)
    async with exchange.serving() as url, exchange.daemon(url) as daemon:
        await daemon.until_all(lambda status: status["state"] == "live")
        # The journal's log is past this size already, and the daemon's own log is not.
        unlimited = resource.prlimit(daemon.pid, resource.RLIMIT_FSIZE)
        resource.prlimit(daemon.pid, resource.RLIMIT_FSIZE, (50_000, unlimited[1]))

        stuck = await daemon.until_all(lambda status: status["error"])
        assert samples((await daemon.get("/metrics"))[1])("paperpace_journal_writable") == 0
        exchange.assert_journal_holds(stuck)

        resource.prlimit(daemon.pid, resource.RLIMIT_FSIZE, unlimited)
        later = await daemon.until_all(
            lambda s: not s["error"] and s["bars"] > stuck[0]["bars"] + 2
        )
        assert await daemon.stop() == 0

    exchange.assert_journal_holds(later)
    (error,) = (line["event"] for line in daemon.log if line["level"] == "error")
    assert error.startswith("data/journal.sqlite: the disk failed or is full")


async def test_a_second_daemon_is_refused_while_check_works_beside_the_first(tmp_path):
    exchange, elsewhere = Exchange(tmp_path), Exchange(tmp_path / "elsewhere")
    elsewhere.folder.mkdir()
    (elsewhere.folder / "data").symlink_to(tmp_path / "data")
    async with exchange.serving() as url, exchange.daemon(url) as first:
        await until(lambda: "started" in first.stderr)
        async with elsewhere.daemon(url) as second:
            assert await second.exit_status() == 2
        assert second.stderr.startswith("paperpace: another paperpace is running on data;")

        async with elsewhere.daemon(url, "check") as check:
            assert await check.exit_status() == 0
        await first.until_all(lambda status: status["state"] == "live")
