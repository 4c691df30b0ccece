import asyncio
import gc
import json
import signal
from contextlib import asynccontextmanager, suppress

import pytest

from paperpace.clock import Clock
from paperpace.config.mqtt import MqttSettings
from paperpace.config.sources import load
from paperpace.errors import InputError
from paperpace.outputs.mqtt import Publisher, try_broker
from paperpace.outputs.mqtt import client as mqtt_client
from paperpace.outputs.mqtt.topics import Topics
from paperpace.status import Board
from paperpace.stream import Stream
from paperpace_strategies.trading.facts import Fill
from parts.machine import free_port, until
from parts.markets import status

TOPIC = "paperpace/binance/ETH-USDT/1m/status"
EVENT = "paperpace/binance/ETH-USDT/1m/event"
AVAILABILITY = "paperpace/availability"


class HastyClock(Clock):
    """Counts the waits between attempts, and cuts them short."""

    waits = 0
    skipped = 0

    def monotonic(self):
        return super().monotonic() + self.skipped

    async def sleep(self, seconds):
        self.waits += 1
        await super().sleep(0.01)


@pytest.fixture
def board():
    board = Board()
    board.post(status(400))
    return board


def publishing(board, clock=None, **values):
    settings = MqttSettings(**values)
    return Publisher(settings.broker, settings, board, clock or HastyClock()).running()


async def tried(**values):
    settings = MqttSettings(**values)
    return await try_broker(settings.broker, settings)


@pytest.fixture
def impatient(monkeypatch):
    """Short timeouts. With no keep-alive, nothing but the publisher closes a socket."""
    monkeypatch.setattr(mqtt_client, "_TIMEOUT_SECONDS", 0.2)
    monkeypatch.setattr(mqtt_client, "_KEEPALIVE_SECONDS", 0)


@asynccontextmanager
async def impostor(reply):
    """A listener that is no broker. Gives its URL, and the connections that are still open."""
    connections = set()

    async def answer(reader, writer):
        connections.add(writer)
        if reply is not None:
            writer.write(reply)
            with suppress(ConnectionError):  # A client that leaves the reply unread sends a reset.
                await reader.read()
        writer.close()
        connections.remove(writer)

    async with await asyncio.start_server(answer, "127.0.0.1", 0) as server:
        yield f"mqtt://127.0.0.1:{server.sockets[0].getsockname()[1]}", connections


async def until_bars(topics, count):
    await until(lambda: json.loads(topics.get(TOPIC, "{}")).get("bars") == count)


async def test_the_last_status_and_offline_are_retained_after_a_clean_exit(broker, board):
    await broker.start()
    async with broker.watching() as topics, publishing(board, url=broker.url):
        await until(lambda: topics.get(AVAILABILITY) == "online")
        board.post(status(401))

    assert await broker.retained(TOPIC) == status(401).model_dump_json()
    assert await broker.retained(AVAILABILITY) == "offline"


async def test_an_absent_broker_is_logged_once_and_then_gets_the_newest(broker, board, logs):
    clock = HastyClock()
    async with publishing(board, clock, url=broker.url):
        await until(lambda: clock.waits > 10)
        board.post(status(401))
        board.post(status(402))
        assert board.broker_connected is False

        await broker.start()
        async with broker.watching() as topics:
            await until_bars(topics, 402)

    assert [line["log_level"] for line in logs] == ["warning", "info"]


async def test_a_restarted_broker_is_refilled_without_waiting_for_a_bar(
    broker, board, logs, caplog
):
    async with publishing(board, url=broker.url):
        for _ in range(4):
            await broker.start()
            async with broker.watching() as topics:
                await until_bars(topics, 400)
                await until(lambda: topics.get(AVAILABILITY) == "online")
            await broker.stop()
            await until(lambda: not board.broker_connected)

    assert len(logs) <= 5
    assert not caplog.records


async def test_a_frozen_broker_is_spared_the_statuses_that_it_missed(broker, board):
    await broker.start()
    async with broker.watching() as topics, publishing(board, url=broker.url):
        await until_bars(topics, 400)
        broker.process.send_signal(signal.SIGSTOP)
        for count in range(401, 450):
            board.post(status(count))
            await Clock().sleep(0)
        broker.process.send_signal(signal.SIGCONT)
        await until_bars(topics, 449)

    assert topics.counts[TOPIC] <= 3


@pytest.mark.parametrize("reply", [b"", b"HTTP/1.1 400 Bad Request\r\n\r\n", b"\x20\x01\0", None])
async def test_failed_attempts_leave_nothing_behind(board, impatient, logs, caplog, reply):
    clock, tasks = HastyClock(), asyncio.all_tasks()
    async with impostor(reply) as (url, connections):
        async with publishing(board, clock, url=url):
            await until(lambda: clock.waits > 2)
        await until(lambda: not connections and asyncio.all_tasks() == tasks, seconds=20)

    gc.collect()
    assert [line["log_level"] for line in logs] == ["warning"]
    assert not caplog.records


async def test_a_broker_frozen_through_many_attempts_ends_up_online(
    broker, board, impatient, caplog
):
    await broker.start()
    clock = HastyClock()
    async with broker.watching() as topics, publishing(board, clock, url=broker.url):
        await until_bars(topics, 400)
        broker.process.send_signal(signal.SIGSTOP)
        board.post(status(401))
        await until(lambda: clock.waits > 4)
        board.post(status(402))
        broker.process.send_signal(signal.SIGCONT)
        await until_bars(topics, 402)
        await until(lambda: topics[AVAILABILITY] == "online")

    gc.collect()
    assert not caplog.records


async def test_stopping_while_the_broker_is_frozen_still_ends_up_offline(broker, board):
    await broker.start()
    async with broker.watching() as topics:
        async with publishing(board, url=broker.url):
            await until(lambda: topics.get(AVAILABILITY) == "online")
            broker.process.send_signal(signal.SIGSTOP)
            board.post(status(401))
        broker.process.send_signal(signal.SIGCONT)
        await until(lambda: topics[AVAILABILITY] == "offline", seconds=20)


async def test_two_daemons_with_the_same_streams_both_stay_and_one_may_leave(broker, board, logs):
    await broker.start()
    other, clock = Board(), HastyClock()
    other.post(status(400))
    async with broker.watching() as topics, publishing(board, clock, url=broker.url):
        async with publishing(other, clock, url=broker.url):
            await until(lambda: topics.counts[AVAILABILITY] == 2)
            for count, each in enumerate([board, other] * 3, 401):
                each.post(status(count))
                await until_bars(topics, count)
        await until(lambda: topics.counts[AVAILABILITY] == 4)
        assert await broker.retained(AVAILABILITY) == "online"

    assert clock.waits == 0
    assert [line["log_level"] for line in logs] == ["info", "info"]
    assert await broker.retained(AVAILABILITY) == "offline"
    assert not board.listeners


async def test_a_fill_follows_the_status_that_shows_it(broker, board):
    await broker.start()
    async with broker.watching() as topics, publishing(board, url=broker.url):
        await until_bars(topics, 400)
        board.post(shown := status(401))
        board.post_fill(shown.stream, Fill(7, "online", 1, -1, bid=9.5, ask=9.75, fee_bps=4))
        event = json.loads(await until(lambda: topics.get(f"{EVENT}/fill")))
        assert json.loads(topics[TOPIC])["bars"] == 401

    assert event == shown.stream._asdict() | {
        "kind": "fill",
        "last_bar": shown.last_bar,
        "strategy": "online",
        "before": 1,
        "after": -1,
        "message": "binance ETH/USDT 1m: online sold at 9.5 on paper, and is short",
        "time": 7,
        "price": 9.5,
        "bid": 9.5,
        "ask": 9.75,
        "fee_bps": 4,
    }


async def test_home_assistant_hears_of_a_stream_once_and_of_its_going(broker, board):
    await broker.start()
    added = status(symbol="BTC/USDT")
    first, second = (Topics("paperpace").discovery(s.stream) for s in (status(), added))
    async with broker.watching() as topics, publishing(board, url=broker.url, home_assistant=True):
        await until_bars(topics, 400)
        board.post(added)
        board.post(status(401))
        await until_bars(topics, 401)
        device = json.loads(await broker.retained(second))
        assert json.loads(topics[device["state_topic"]])["symbol"] == "BTC/USDT"
        assert topics[device["availability_topic"]] == "online"

        board.remove(added.stream)
        await until(lambda: topics[second] == topics[device["state_topic"]] == "")

    assert (topics.counts[first], topics.counts[second]) == (1, 2)


async def test_trying_the_broker_disturbs_nobody(broker, board):
    await broker.start()
    async with broker.watching() as topics, publishing(board, url=broker.url):
        await until(lambda: topics.get(AVAILABILITY) == "online")
        assert await tried(url=broker.url) is None
        board.post(status(401))
        await until_bars(topics, 401)

        assert (topics.counts[TOPIC], topics.counts[AVAILABILITY]) == (2, 1)


async def test_trying_the_broker_gives_the_reason_for_a_failure(broker):
    port, ca_file = broker.secure("me", "hunter2")
    await broker.start()

    assert await tried(url=f"mqtts://me:hunter2@127.0.0.1:{port}", ca_file=ca_file) is None
    assert "Not authorized" in await tried(url=f"mqtts://me:x@127.0.0.1:{port}", ca_file=ca_file)
    assert "mqtt or mqtts" in await tried(url=f"mqtt://127.0.0.1:{port}")
    assert "Connect" in await tried(url=f"mqtt://127.0.0.1:{free_port()}")


async def test_an_event_reaches_only_those_who_are_listening(broker, board):
    await broker.start()
    async with broker.watching() as early:
        async with publishing(board, url=broker.url):
            await until_bars(early, 400)
            board.post(status(400, state="stalled"))
        await until(lambda: early.get(AVAILABILITY) == "offline")
    async with broker.watching() as late:
        await until(lambda: TOPIC in late and AVAILABILITY in late)

    assert json.loads(early[f"{EVENT}/stalled"])["message"] == "binance ETH/USDT 1m: stalled"
    assert set(late) == {TOPIC, AVAILABILITY}


async def test_after_an_outage_only_fresh_events_are_sent(broker, board, impatient):
    await broker.start()
    clock = HastyClock()
    async with broker.watching() as topics, publishing(board, clock, url=broker.url):
        await until(lambda: topics.get(AVAILABILITY) == "online")
        broker.process.send_signal(signal.SIGSTOP)
        board.post(status(400, state="stalled"))
        await until(lambda: not board.broker_connected)
        clock.skipped += 3600
        board.post(status(401))
        broker.process.send_signal(signal.SIGCONT)
        await until(lambda: f"{EVENT}/recovered" in topics)

    assert f"{EVENT}/stalled" not in topics


async def test_many_streams_all_arrive(broker):
    board, one = Board(), status()
    for number in range(300):
        board.post(one.model_copy(update={"symbol": f"A{number}/USDT"}))
    await broker.start()
    async with broker.watching() as topics, publishing(board, url=broker.url):
        await until(lambda: len(topics) == 301)

    assert json.loads(topics["paperpace/binance/A299-USDT/1m/status"])["symbol"] == "A299/USDT"


@pytest.mark.parametrize(
    ("password", "trusted", "reason"),
    [("wrong", True, "Not authorized"), ("hunter2", False, "CERTIFICATE_VERIFY_FAILED")],
)
async def test_a_wrong_password_or_certificate_is_named(
    broker, board, logs, password, trusted, reason
):
    port, ca_file = broker.secure("me", "hunter2")
    await broker.start()
    url = f"mqtts://me:{password}@127.0.0.1:{port}"
    async with publishing(board, url=url, ca_file=ca_file if trusted else None):
        await until(lambda: logs)

    assert reason in logs[0]["reason"]
    assert password not in str(logs)


@pytest.mark.parametrize("content", [b" p:w#", b" p:w#\n", b"\xef\xbb\xbf p:w#\r\n"])
def test_a_password_is_read_from_a_file(tmp_path, content):
    (tmp_path / "secret").write_bytes(content)
    settings = MqttSettings(url="mqtt://me@localhost", password_file=tmp_path / "secret")
    assert settings.broker.password.get_secret_value() == " p:w#"


def test_a_missing_password_file_is_bad_input():
    with pytest.raises(InputError, match="cannot use password_file none: No such file"):
        load(flags={"mqtt": {"url": "mqtt://me@localhost", "password_file": "none"}})


def test_a_missing_ca_file_is_bad_input(board):
    with pytest.raises(InputError, match=r"mqtt\.ca_file: cannot use none\.pem"):
        publishing(board, url="mqtts://127.0.0.1", ca_file="none.pem")


def test_a_symbol_cannot_add_a_level_or_a_wildcard():
    assert Topics("p").status(Stream("x", "币+/#\0", "1m")) == "p/x/币----/1m/status"
