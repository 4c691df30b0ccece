"""Delivering messages through Apprise, to each service at its own pace."""

import asyncio
import logging
import threading
from concurrent.futures import Future
from typing import NamedTuple

from pydantic import SecretStr

from paperpace.config.notify import NotifySettings
from paperpace.errors import FatalError, InputError

_REPLY_SECONDS = 30


class Message(NamedTuple):
    title: str
    body: str
    level: str = "info"
    """One of Apprise's: info, success, warning or failure."""


class Service:
    """One URL. Its name is safe to show."""

    def __init__(self, url: SecretStr, number: int) -> None:
        import apprise  # It takes 25 MiB, which a daemon with no notifications is spared.

        # Apprise's own lines can hold a URL or a reply, and would come with every retry.
        logging.getLogger("apprise").setLevel(logging.CRITICAL + 1)
        # Its own time limit would need a pool of threads, which Python waits for at exit.
        asset = apprise.AppriseAsset(service_timeout=0)
        plugin = apprise.Apprise.instantiate(url.get_secret_value().strip(), asset)
        if plugin is None:
            raise InputError(
                f"setting notify: URL {number} is not one that Apprise can use; "
                "write it as its service needs, as in ntfys://ntfy.sh/TOPIC"
            )
        # After Apprise's 4 s, a service that is merely slow would be sent the message again.
        plugin.socket_read_timeout = max(plugin.socket_read_timeout, _REPLY_SECONDS)
        self._apprise = apprise.Apprise(plugin)
        self.name = f"URL {number} ({plugin.service_name})"

    async def send(self, message: Message) -> bool:
        """A thread of its own keeps a slow service out of the shared pool, and out of the exit."""
        outcome: Future[bool] = Future()
        outcome.set_running_or_notify_cancel()
        threading.Thread(target=self._send, args=[message, outcome], daemon=True).start()
        return await asyncio.wrap_future(outcome)

    def _send(self, message: Message, outcome: Future[bool]) -> None:
        # Declared as text, it is escaped for services that take HTML or Markdown.
        sent = self._apprise.notify(message.body, message.title, message.level, body_format="text")
        outcome.set_result(bool(sent))


def services_for(settings: NotifySettings) -> list[Service]:
    return [Service(url, number) for number, url in enumerate(settings.each_url(), 1)]


async def try_services(settings: NotifySettings, *, send: bool) -> str:
    """Say what `check` finds, or raise `FatalError`."""
    services = await asyncio.to_thread(services_for, settings)
    names = ", ".join(service.name for service in services)
    if not services:
        if send:
            raise InputError("there is nowhere to send a test; set notify.urls")
        return "none is set"
    if not send:
        return f"{names}; add --notify to send a test"
    test = Message("paperpace: a test", "Notifications from paperpace arrive here.")
    sent = await asyncio.gather(*(service.send(test) for service in services))
    if failed := [service.name for service, ok in zip(services, sent, strict=True) if not ok]:
        raise FatalError(f"{', '.join(failed)} did not take the test; check the address and token")
    return f"a test was sent to {names}"
