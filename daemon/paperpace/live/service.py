"""The daemon: all streams, their exchanges and the outputs, for as long as it is left running."""

import asyncio
from contextlib import AsyncExitStack, closing, suppress

import structlog

from paperpace.clock import Clock
from paperpace.config.settings import Settings
from paperpace.errors import FatalError, InputError
from paperpace.exchange.capacity import never_live, overload
from paperpace.exchange.client import Exchange
from paperpace.exchange.errors import FeedError
from paperpace.exchange.opening import exchanges_for
from paperpace.journal import tables
from paperpace.journal.errors import JournalError
from paperpace.journal.writer import writing
from paperpace.live.committer import Committer
from paperpace.live.runner import Runner, Shared
from paperpace.live.workers import Workers
from paperpace.outputs import http
from paperpace.outputs.mqtt import Publisher
from paperpace.status import Board, State
from paperpace.stream import Stream

log = structlog.get_logger(__name__)

_HEALTH_SECONDS = 0.5
_CHECK_SECONDS = 10


async def serve(settings: Settings, board: Board, clock: Clock) -> None:
    """Run until cancelled. Raises `FatalError` if there is no point going on."""
    streams = settings.each_stream()
    async with AsyncExitStack() as stack:
        exchanges = await stack.enter_async_context(exchanges_for(settings, clock))
        board.exchanges = {name: exchange.health for name, exchange in exchanges.items()}
        journal = Committer(stack.enter_context(writing(settings.data_dir)), board, clock)
        board.data_dir = settings.data_dir
        shared = Shared(settings, board, clock, journal, stack.enter_context(closing(Workers())))
        runners = [Runner(stream, exchanges[stream.exchange], shared) for stream in streams]

        board.url = await stack.enter_async_context(http.serving(settings.http, board))
        # A stream that has bars was not mistyped. If it has been delisted, it fails alone.
        new = [stream for stream in streams if not board.statuses[stream].bars]
        await asyncio.gather(*(_check_symbols(exchange, new) for exchange in exchanges.values()))
        if broker := settings.mqtt.broker:
            with journal.database.transaction() as sql:
                dropped = set(tables.streams(sql)) - set(streams)
            publisher = Publisher(broker, settings.mqtt, board, clock, dropped)
            await stack.enter_async_context(publisher.running())
        log.info("started", streams=len(streams), url=board.url, journal=str(journal.database.path))

        for exchange in exchanges.values():
            for problem in (overload, never_live):
                if warning := problem(exchange, streams):
                    log.warning(warning, exchange=exchange.name)

        try:
            async with asyncio.TaskGroup() as tasks:
                for runner in runners:
                    tasks.create_task(_run_apart(runner, board), name=str(runner.stream))
                while True:
                    await clock.sleep(_HEALTH_SECONDS)
                    for runner in runners:
                        runner.check_health()
        except* FatalError as group:
            raise group.exceptions[0] from None


async def _check_symbols(exchange: Exchange, streams: list[Stream]) -> None:
    """Refuse a mistyped symbol before anything is published, if the exchange answers promptly."""
    with suppress(FeedError, TimeoutError):
        async with asyncio.timeout(_CHECK_SECONDS):
            for stream in streams:
                if stream.exchange == exchange.name:
                    await exchange.check_symbol(stream.symbol)


async def _run_apart(runner: Runner, board: Board) -> None:
    """Keep one stream's failure from costing the others what they have learned."""
    try:
        await runner.run()
    except JournalError:
        raise
    except InputError as error:
        runner.fail(str(error))
        if _all_failed(board):
            raise
        log.error(str(error), **runner.stream._asdict())
    except Exception as error:
        runner.fail(repr(error))
        log.exception("the stream failed", **runner.stream._asdict())
        if _all_failed(board):
            raise FatalError("every stream has failed; the log says why") from error


def _all_failed(board: Board) -> bool:
    return all(status.state is State.FAILED for status in board.statuses.values())
