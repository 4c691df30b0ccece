"""The whole daemon, with a real broker and a webhook, through an outage and two restarts."""

import json

from parts.machine import until
from parts.webhook import webhook
from parts.world import BTC, ETH, World

STALLED = "2 streams on binanceusdm stalled"
RECOVERED = "2 streams on binanceusdm recovered"
TOPICS = [f"paperpace/binanceusdm/{base}-USDT-USDT/1m" for base in ("ETH", "BTC")]


async def test_an_outage_is_told_once_and_its_end_once(tmp_path, broker):
    world = World(tmp_path / "data")

    def running():
        mqtt = {"url": broker.url, "home_assistant": True}
        return world.running(ETH.symbol, BTC.symbol, notify={"urls": [hook.url]}, mqtt=mqtt)

    async def let_time_pass(state):
        """Until both streams are in that state, on the board and then on the broker."""

        def reached():
            world.skip(3)
            return {status.state for status in world.board.statuses.values()} == {state}

        await until(lambda: world.board.broker_connected and reached())
        await until(lambda: {published(f"{t}/status").get("state") for t in TOPICS} == {state})

    async def let_it_be_told():
        """The notifier looks each second, and gathers for five."""
        for _ in range(8):
            world.skip(1)
            await world.sleep(0.03)

    def published(topic):
        return json.loads(topics.get(topic, "{}"))

    await broker.start()
    async with webhook() as hook, broker.watching() as topics:
        async with running():
            for stream in ETH, BTC:
                await world.until(stream, state="live")
            world.down.add("all")
            await let_time_pass("stalled")
            await let_it_be_told()
            await until(lambda: hook.messages)

        async with running():
            await let_time_pass("stalled")
            await let_it_be_told()
            assert hook.titles == [STALLED]
            world.down.clear()
            await let_time_pass("live")
            await until(lambda: len(hook.messages) == 2)

        async with running():
            for stream in ETH, BTC:
                await world.until(stream, state="live")
            await let_it_be_told()
        await until(lambda: topics["paperpace/availability"] == "offline")

    assert hook.titles == [STALLED, RECOVERED]
    assert [message["type"] for message in hook.messages] == ["warning", "success"]
    assert hook.messages[0]["message"].startswith("binanceusdm has been unreachable since 2023-")
    assert hook.messages[0]["message"].endswith("It is being retried, for 2 streams.")

    # MQTT's events tell what each run sees, so the second run has a stall of its own.
    for topic in TOPICS:
        counts = {
            k: topics.counts[f"{topic}/event/{k}"] for k in ("stalled", "recovered", "failed")
        }
        assert counts == {"stalled": 2, "recovered": 1, "failed": 0}
    devices = [published(topic) for topic in topics if topic.startswith("homeassistant/")]
    assert {device["state_topic"] for device in devices} == {f"{t}/status" for t in TOPICS}
