import threading

import pytest

from parts.machine import until
from parts.world import BTC, ETH, World


@pytest.fixture
def world(tmp_path):
    return World(tmp_path)


def events(logs, level):
    return [line["event"] for line in logs if line["log_level"] == level]


async def test_streams_come_and_go_and_the_others_are_not_disturbed(world, logs):
    posted, removed = [], []
    async with world.running(ETH.symbol):
        await world.until(ETH, state="live")
        world.board.listeners.append(posted.append)
        world.board.removal_listeners.append(removed.append)
        await world.reload(ETH.symbol, BTC.symbol)
        await world.until(BTC, state="live")
        await world.reload(ETH.symbol)
        assert ([*world.board.statuses], removed) == ([ETH], [BTC])

        world.skip(60)
        await world.until(ETH, scored=1)
        await world.reload(ETH.symbol, BTC.symbol)
        await world.until(BTC, state="live", scored=1)

    assert {status.state for status in posted if status.stream == ETH} == {"live"}
    assert [line["streams"] for line in logs if "left out" in line["event"]] == [[str(BTC)]]


async def test_a_changed_line_up_keeps_the_records_of_the_strategies_that_stay(world, logs):
    async with world.running(ETH.symbol, experiment={"strategies": ["online", "gated"]}):
        await world.until(ETH, state="live")
        world.skip(60)
        await world.until(ETH, scored=1)
        await world.reload(ETH.symbol, experiment={"strategies": ["online", "rolling"]})
        status = await world.until(ETH, state="live")

    scored = {name: live.scored for name, live in status.live.items()}
    assert scored == {"online": 1, "rolling": 0, "fixed": 1}
    assert [line["strategy"] for line in logs if "left out" in line["event"]] == ["gated"]


async def test_bad_settings_are_refused_whole_and_the_old_ones_stay(world, logs):
    tables = {"symbols": [BTC.symbol], "timeframes": ["16m"]}
    bad = {
        "unknown setting 'histroy'": {"histroy": "1d"},
        "unknown binanceusdm symbol": {"streams": [{"symbols": ["NO/SUCH:SUCH"]}]},
        "timeframe '16m'": {"streams": [tables]},
        "not one that Apprise can use": {"notify": {"urls": ["nonsense"]}},
        "ca_file": {"mqtt": {"url": "mqtts://127.0.0.1:1", "ca_file": world.folder / "none"}},
    }
    async with world.running(ETH.symbol):
        await world.until(ETH, state="live")
        for settings in bad.values():
            await world.reload(BTC.symbol, **settings)
        world.skip(60)
        await world.until(ETH, state="live", scored=1)
        assert [*world.board.statuses] == [ETH]

    for cause, error in zip(bad, events(logs, "error"), strict=True):
        assert cause in error
        assert "the old ones stay" in error


async def test_a_new_data_folder_waits_for_a_restart_and_the_rest_applies(world, logs):
    async with world.running(ETH.symbol):
        await world.reload(BTC.symbol, data_dir=world.folder / "other")
        await world.until(BTC, state="live")

    assert "the change to data_dir needs a restart, and waits for one" in events(logs, "warning")
    assert not (world.folder / "other").exists()


async def test_the_broker_is_left_only_when_its_own_settings_change(world, broker, logs):
    await broker.start()
    async with broker.watching() as topics, world.running(ETH.symbol, mqtt={"url": broker.url}):
        await until(lambda: topics.get("paperpace/availability") == "online")
        await world.reload(BTC.symbol, mqtt={"url": broker.url})
        await world.reload(BTC.symbol, mqtt={"url": broker.url, "prefix": "moved"})
        await until(lambda: topics.get("moved/availability") == "online")
        assert topics["paperpace/availability"] == "offline"

    assert events(logs, "info").count("connected to the MQTT broker") == 2


async def test_settings_that_hang_are_given_up_and_the_next_are_taken(world, logs, monkeypatch):
    released = threading.Event()
    async with world.running(ETH.symbol, plug_in_seconds=0.01):
        with monkeypatch.context() as patch:
            patch.setattr("paperpace.live.service._LEAST_LOAD_SECONDS", 0)
            patch.setattr("parts.world.load", lambda flags: released.wait(60))
            await world.reload(BTC.symbol)
        await world.reload(BTC.symbol)
        released.set()
        await world.until(BTC, state="live")

    (error,) = events(logs, "error")
    assert error.endswith("a plug-in was not ready within 0.01 s")
