"""The daemon: all streams, their exchanges and the outputs, for as long as it is left running."""

import asyncio
from collections.abc import AsyncIterable, Callable
from contextlib import AsyncExitStack, closing
from typing import NamedTuple

import structlog

from paperpace.clock import Clock
from paperpace.config.settings import Settings
from paperpace.errors import FatalError
from paperpace.journal import tables
from paperpace.journal.writer import writing
from paperpace.live.committer import Committer
from paperpace.live.exchanges import ByName, Exchanges, check_symbols, warn_of_limits
from paperpace.live.last_start import LastStart
from paperpace.live.publishers import Publishers, check_publishers
from paperpace.live.runner import Shared
from paperpace.live.streams import Streams
from paperpace.live.threads import LearnerThreads
from paperpace.outputs import http
from paperpace.status import Board
from paperpace.stream import Stream

log = structlog.get_logger(__name__)

_HEALTH_SECONDS = 0.5
_LEAST_LOAD_SECONDS = 10
_NEED_A_RESTART = ("data_dir", "http")


class Reloads(NamedTuple):
    """When to read the settings again, and how."""

    requests: AsyncIterable[None]
    load: Callable[[], Settings]


async def serve(
    settings: Settings, board: Board, clock: Clock, reloads: Reloads | None = None
) -> None:
    """Run until cancelled. Raises `FatalError` if there is no point going on."""
    settings.check_for_daemon()
    async with AsyncExitStack() as stack:
        exchanges = Exchanges(clock)
        stack.push_async_callback(exchanges.close)
        exchanges.named_by(settings)  # A mistyped name leaves no data folder behind.
        journal = Committer(stack.enter_context(writing(settings.data_dir)), board, clock)
        board.data_dir = settings.data_dir
        threads = stack.enter_context(closing(LearnerThreads()))
        service = _Service(settings, exchanges, Shared(board, clock, journal, threads))
        await service.start(stack)
        log.info(
            "started",
            streams=len(board.statuses),
            url=board.url,
            journal=str(journal.database.path),
        )
        try:
            async with asyncio.TaskGroup() as tasks:
                tasks.create_task(journal.watch(), name="journal")
                tasks.create_task(service.run(tasks, reloads), name="service")
                while True:
                    await clock.sleep(_HEALTH_SECONDS)
                    service.streams.check_health()
        except* FatalError as group:
            raise group.exceptions[0] from None


class _Service:
    def __init__(self, settings: Settings, exchanges: Exchanges, shared: Shared) -> None:
        self._settings, self._exchanges = settings, exchanges
        self._board, self._journal = shared.board, shared.journal
        self._publishers = Publishers(shared.board, shared.clock)
        self.streams = Streams(shared)

    async def start(self, stack: AsyncExitStack) -> None:
        settings, board = self._settings, self._board
        await self.streams.arrange(settings, self._exchanges.named_by(settings))
        board.url = await stack.enter_async_context(http.serving(settings.http, board))
        await self._check(settings, known=self._stored())
        stack.push_async_callback(self._publishers.close)
        await self._publishers.start(settings, self._left_out())

    async def run(self, tasks: asyncio.TaskGroup, reloads: Reloads | None) -> None:
        self._go_on(tasks)
        if reloads:
            async for _ in reloads.requests:
                if await self._reload(reloads.load):
                    log.info("reloaded the settings", streams=len(self._board.statuses))
                    self._go_on(tasks)

    def _go_on(self, tasks: asyncio.TaskGroup) -> None:
        streams = list(self._board.statuses)
        warn_of_limits(self._exchanges.named_by(self._settings), streams)
        if left_out := self._left_out():
            log.warning(
                "streams of the journal are left out, as the settings do not name them; "
                "their records are kept",
                streams=[*map(str, left_out)],
            )
        self.streams.start(tasks)
        tasks.create_task(self._journal.note(*LastStart(url=self._board.url, streams=streams).note))

    async def _reload(self, load: Callable[[], Settings]) -> bool:
        """Nothing changes until the new settings have passed every check."""
        try:
            settings = self._without_restart(await self._loaded(load))
            settings.check_for_daemon()
            exchanges = await self._check(settings, known=[*self._stored(), *self._board.statuses])
        except FatalError as error:
            log.error(f"the new settings are refused, and the old ones stay: {error}")
            return False
        self._settings = settings
        await self.streams.arrange(settings, exchanges)
        await self._exchanges.close(keep=exchanges.values())
        await self._publishers.start(settings, self._left_out())
        return True

    async def _loaded(self, load: Callable[[], Settings]) -> Settings:
        """Checking the settings imports and makes each plug-in, and that can hang."""
        seconds = max(self._settings.plug_in_seconds, _LEAST_LOAD_SECONDS)
        try:
            return await asyncio.wait_for(asyncio.to_thread(load), seconds)
        except TimeoutError:
            raise FatalError(f"a plug-in was not ready within {seconds:g} s") from None

    def _without_restart(self, settings: Settings) -> Settings:
        kept = {key: getattr(self._settings, key) for key in _NEED_A_RESTART}
        for key, value in kept.items():
            if getattr(settings, key) != value:
                log.warning(f"the change to {key} needs a restart, and waits for one")
        return settings.model_copy(update=kept)

    async def _check(self, settings: Settings, known: list[Stream]) -> ByName:
        """A `known` stream was not mistyped. If it has left the list, it waits alone."""
        exchanges = self._exchanges.named_by(settings)
        await check_symbols(exchanges, sorted({*settings.each_stream()} - {*known}))
        await check_publishers(settings)
        return exchanges

    def _stored(self) -> list[Stream]:
        with self._journal.database.transaction() as sql:
            return tables.streams(sql)

    def _left_out(self) -> list[Stream]:
        return [stream for stream in self._stored() if stream not in self._board.statuses]
