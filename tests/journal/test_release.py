"""The daemon of this version on the journal that the daemon of 0.1.0 wrote.

`release-0.1.0/write.py` says how that was made. It has `bayes`, a plug-in with a secret, and a bar
that closes at 1,000 times its high.
"""

import json
import shutil
import time
from pathlib import Path

import pytest
from prometheus_client.parser import text_string_to_metric_families

from paperpace.demo.stand_in import StandIn
from paperpace.stream import Stream
from paperpace_strategies.features.bars import PRICES, joined
from parts.journal import command, stored_run
from parts.machine import until
from parts.markets import market
from parts.process import running

RELEASE = Path(__file__).with_name("release-0.1.0")
PUBLISHED = json.loads((RELEASE / "published.json").read_text())
LAST = PUBLISHED["last_status"]
STREAM = Stream("binance", "ETH/USDT", "1s")
CONFIG = ("--config", "paperpace.toml")
UNCHANGED = ("scored", "log_loss", "probability", "updates", "parameter_path", "twin")


@pytest.fixture
def data(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.syspath_prepend(RELEASE)
    (tmp_path / "data").mkdir()
    shutil.copy(RELEASE / "journal.sqlite", "data")
    for name in ("paperpace.toml", "keyed.py"):
        shutil.copy(RELEASE / name, name)
    return tmp_path / "data"


def keys(value, path=""):
    if not isinstance(value, dict):
        return set()
    return {found for k, v in value.items() for found in (f"{path}/{k}", *keys(v, f"{path}/{k}"))}


def exchange_after(bars):
    """It has the stored bars and more, and its clock starts just after the last has closed."""
    later = market(600, seed=1, period=1000, start=LAST["last_bar"] + 1000)
    scale = bars["close"][-1] / later["open"][0]
    for price in PRICES:
        later[price] *= scale
    began, start = time.monotonic(), int(later["time"][0])
    return StandIn(
        {STREAM: joined(bars, later)}, lambda: start + int(1000 * (time.monotonic() - began))
    )


def test_commands_read_it_as_it_is(data):
    (status,) = json.loads(command("status", "--json", *CONFIG))["streams"]
    export = command("export")
    command("report", *CONFIG)

    assert keys(LAST) <= keys(status)
    assert [*status["strategies"]] == [*LAST["strategies"]]
    for name, before in LAST["strategies"].items():
        now = status["strategies"][name]
        assert [now[key] for key in UNCHANGED] == pytest.approx([before[key] for key in UNCHANGED])
        assert status["live"][name]["scored"] == LAST["live"][name]["scored"] > 0
    assert export.partition("\n")[0] == PUBLISHED["export_header"]
    assert "bars give the recorded results" in command("verify", *CONFIG)
    assert "made-up-secret" not in f"{status}{Path('report.html').read_text()}"
    assert [path.name for path in data.iterdir()] == ["journal.sqlite"]
    assert (data / "journal.sqlite").read_bytes() == (RELEASE / "journal.sqlite").read_bytes()


async def test_the_daemon_goes_on_with_every_record_key_metric_and_topic(data, broker):
    old = stored_run(data, STREAM)
    forecasts = {name: own[:].tobytes() for name, own in old.forecasts.items()}
    assert (old.bars["close"] > 999 * old.bars["high"]).any()
    await broker.start()
    async with (
        exchange_after(old.bars).serving() as url,
        broker.watching() as topics,
        running(
            data.parent, "run", *CONFIG, exchanges__binance__base_url=url, mqtt__url=broker.url
        ) as daemon,
    ):
        (status,) = await daemon.until_all(
            lambda s: s["state"] == "live" and s["live"].get("auto", {}).get("scored")
        )
        await until(lambda: {*PUBLISHED["topics"]} <= {*topics})
        _, scrape = await daemon.get("/metrics")
        assert await daemon.stop() == 0

    new = stored_run(data, STREAM)
    for name, before in forecasts.items():
        assert new.forecasts[name][:].tobytes().startswith(before)
        gained = status["live"][name]["scored"] - LAST["live"][name]["scored"]
        assert gained >= status["live"]["auto"]["scored"] > 0
    assert status["strategies"]["auto"]["scored"] == status["scored"] > LAST["scored"]
    assert not new.frame("auto")["live"][: LAST["scored"]].any()
    assert "bars give the recorded results" in command("verify", *CONFIG)

    series = [s for family in text_string_to_metric_families(scrape) for s in family.samples]
    assert keys(PUBLISHED["api_status"]) <= keys(status)
    metrics = {s.name: sorted(s.labels) for s in series}
    assert {name: metrics.get(name) for name in PUBLISHED["metrics"]} == PUBLISHED["metrics"]
    for topic, fields in PUBLISHED["topics"].items():
        assert not fields or {*fields} <= {*json.loads(topics[topic])}
    assert b"made-up-secret" not in (data / "journal.sqlite").read_bytes()
