"""Delivery through the real Apprise, to services on loopback."""

import asyncio
import threading

import pytest

from paperpace.clock import Clock
from paperpace.config.notify import NotifySettings
from paperpace.config.sources import load
from paperpace.errors import FatalError, InputError
from paperpace.outputs.notify import notifier
from paperpace.outputs.notify.notified import FILE_NAME
from paperpace.outputs.notify.services import try_services
from paperpace.status import Board
from parts.machine import until
from parts.markets import status
from parts.statuses import changed
from parts.webhook import webhook

FAILED = "binance ETH/USDT 1m failed"


class FastClock(Clock):
    """A short wait is cut shorter, and counted in full. A long one never ends."""

    skipped, stuck = 0, False

    def monotonic(self):
        return super().monotonic() + self.skipped

    def wall(self):
        return super().wall() + self.skipped

    async def sleep(self, seconds):
        if seconds > 2:
            self.stuck = True
            await asyncio.Event().wait()
        self.skipped += seconds
        await super().sleep(0.005)


@pytest.fixture
def board(monkeypatch):
    monkeypatch.setattr(notifier, "_GOODBYE_SECONDS", 0.1)
    board = Board()
    board.post(changed(status(), state="failed", error="<b>it</b> was delisted"))
    return board


def notifying(folder, board, *hooks, clock=None):
    settings = NotifySettings(urls=[hook.url for hook in hooks], digest="never")
    return notifier.notifying(settings, folder, board, clock or FastClock())


async def test_a_refusing_service_gets_its_message_after_a_restart_and_the_other_once(
    tmp_path, board, logs, caplog
):
    async with webhook() as down, webhook() as up:
        down.status, clock = 500, FastClock()
        async with notifying(tmp_path, board, down, up, clock=clock):
            await until(lambda: up.titles and clock.stuck)
        assert down.attempts == 4
        down.status = 200
        async with notifying(tmp_path, board, down, up):
            await until(lambda: down.titles)

    assert down.titles == up.titles == [FAILED]
    assert up.messages[0]["message"] == "binance ETH/USDT 1m: <b>it</b> was delisted."
    assert "a notification failed; retrying" in [line["event"] for line in logs]
    assert "hunter2" not in f"{logs}{caplog.text}{(tmp_path / FILE_NAME).read_text()}"


async def test_a_service_that_never_answers_holds_up_neither_another_nor_the_exit(tmp_path, board):
    async with webhook() as hung, webhook() as up:
        hung.answering.clear()
        async with notifying(tmp_path, board, hung, up):
            await until(lambda: hung.titles)
            board.journal_error = "the disk is full"
            await until(lambda: len(up.titles) == 2)
        assert not [t for t in threading.enumerate() if "Executor" in t.name and not t.daemon]

        hung.answering.set()
        async with notifying(tmp_path, board, hung, up):
            await until(lambda: len(hung.titles) == 2)

    assert hung.titles == up.titles == [FAILED, "the journal cannot be written"]


async def test_the_last_failure_is_told_on_the_way_out(tmp_path, board, monkeypatch):
    monkeypatch.setattr(notifier, "_GOODBYE_SECONDS", 60)
    async with webhook() as hook:
        async with notifying(tmp_path, board, hook, clock=Clock()):
            await asyncio.sleep(0)
        assert hook.titles == [FAILED]
    assert not board.listeners


@pytest.mark.parametrize("folder", [".", "missing"])
async def test_messages_go_out_when_the_record_is_damaged_or_unwritable(
    tmp_path, board, logs, folder
):
    (tmp_path / FILE_NAME).write_text('{"stalls": [')
    async with webhook() as hook, notifying(tmp_path / folder, board, hook):
        await until(lambda: hook.titles)
    assert [line["log_level"] for line in logs].count("warning") == 1


async def test_check_sends_only_when_asked_and_names_the_service_that_fails(tmp_path):
    async with webhook() as first, webhook() as second:
        (tmp_path / "urls").write_text(f"# The phone\n\n {second.url}\r\n")
        settings = NotifySettings(urls=first.url, urls_file=tmp_path / "urls")
        assert "URL 1 (JSON), URL 2 (JSON)" in await try_services(settings, send=False)
        assert "a test was sent" in await try_services(settings, send=True)
        second.status = 401
        with pytest.raises(FatalError, match=r"^URL 2 \(JSON\) did not take the test"):
            await try_services(settings, send=True)

    assert (first.titles, second.titles) == (["a test"] * 2, ["a test"])


@pytest.mark.parametrize(
    "url", ["hunter2", "nonesuch://hunter2", "tgram://hunter2", "json://[", ""]
)
async def test_a_bad_url_is_refused_and_not_repeated(url, caplog):
    settings = NotifySettings(urls=[url])
    with pytest.raises(InputError, match="URL 1 is not one that Apprise can use") as refusal:
        await try_services(settings, send=False)
    assert "hunter2" not in f"{refusal.value}{caplog.text}{settings}"


@pytest.mark.parametrize(
    ("values", "reason"),
    [
        ({"urls_file": "none"}, "cannot use urls_file none: No such file"),
        ({"urls_file": "/dev/null"}, "holds no URL"),
        ({"urls_file": "/dev/zero"}, "100 KB at most"),
        ({"digest": "0d"}, 'or "never"'),
    ],
)
def test_bad_settings_are_refused(values, reason):
    with pytest.raises(InputError, match=reason):
        load(flags={"notify": values})
