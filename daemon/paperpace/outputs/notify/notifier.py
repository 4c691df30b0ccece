"""Looking for news, and delivering it in the background."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from pathlib import Path

import structlog

from paperpace.backoff import Backoff
from paperpace.clock import Clock
from paperpace.config.notify import NotifySettings
from paperpace.logs import Reminders
from paperpace.outputs.notify.news import News
from paperpace.outputs.notify.notified import NotifiedFile, Undelivered
from paperpace.outputs.notify.services import Message, Service, services_for
from paperpace.status import Board

log = structlog.get_logger(__name__)

MOST_WAITING = 20
STALE_SECONDS = 86_400

_LOOK_SECONDS = 1
_LONGEST_RETRY_SECONDS = 600
_GOODBYE_SECONDS = 1.5


@asynccontextmanager
async def notifying(
    settings: NotifySettings, folder: Path, board: Board, clock: Clock
) -> AsyncIterator[None]:
    if not (services := await asyncio.to_thread(services_for, settings)):
        yield
        return
    file = NotifiedFile(folder, clock)
    file.notified.undelivered = {
        s.name: file.notified.undelivered.get(s.name, []) for s in services
    }
    queues = [_Queue(service, file, clock) for service in services]
    news = News(file.notified, board, clock, settings.digest_period)

    async def tell(found: list[Message]) -> None:
        for message in found:
            log.info("notifying", title=message.title)
        for queue in queues:
            queue.add(found)
        await file.save()

    async def look() -> None:
        try:
            while True:
                await tell(news.take())
                await clock.sleep(_LOOK_SECONDS)
        except Exception:
            log.exception("notifications have stopped until the next start")

    for status in board.statuses.values():
        news.see(status)
    board.listeners.append(news.see)
    looking = asyncio.create_task(look(), name="notify")
    try:
        yield
    finally:
        board.listeners.remove(news.see)
        looking.cancel()
        await tell(news.take_last())
        await asyncio.gather(*(queue.close() for queue in queues))
        await file.save()


class _Queue:
    """One service's messages, in order. A service that is down holds up no other."""

    def __init__(self, service: Service, file: NotifiedFile, clock: Clock) -> None:
        self._service, self._file, self._clock = service, file, clock
        self._waiting = file.notified.undelivered[service.name]
        self._reminders = Reminders(clock)
        self._task: asyncio.Task[None] | None = None

    def add(self, messages: list[Message]) -> None:
        self._waiting += [Undelivered(message, self._clock.wall()) for message in messages]
        del self._waiting[:-MOST_WAITING]
        if self._waiting and (not self._task or self._task.done()):
            self._task = asyncio.create_task(self._deliver(), name="notify")

    async def close(self) -> None:
        if self._task:
            await asyncio.wait([self._task], timeout=_GOODBYE_SECONDS)
            self._task.cancel()

    async def _deliver(self) -> None:
        backoff = Backoff(_LONGEST_RETRY_SECONDS)
        while self._waiting:
            first = self._waiting.pop(0)
            await self._file.save()  # Before sending, so that not even a kill repeats it.
            stale = self._clock.wall() > first.made_at + STALE_SECONDS
            if stale or await self._service.send(first.message):
                backoff.reset()
                continue
            self._waiting.insert(0, first)
            if self._reminders.due("failed"):
                log.warning("a notification failed; retrying", service=self._service.name)
            await self._clock.sleep(backoff.next())
