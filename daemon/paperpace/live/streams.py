"""The streams that are running and their exchanges, kept in line with the settings."""

import asyncio

import structlog

from paperpace.config.settings import Settings
from paperpace.errors import FatalError
from paperpace.journal.errors import JournalError
from paperpace.live.exchanges import ByName
from paperpace.live.runner import Runner, Shared
from paperpace.status import State
from paperpace.stream import Stream

log = structlog.get_logger(__name__)


class Streams:
    def __init__(self, shared: Shared) -> None:
        self._shared, self._board = shared, shared.board
        self._runners: dict[Stream, Runner] = {}
        self._tasks: dict[Stream, asyncio.Task[None]] = {}

    async def arrange(self, settings: Settings, exchanges: ByName) -> None:
        """Put these streams on the board. One that is well, and set as before, is not disturbed."""
        plans = settings.stream_plans()
        ending = [
            stream
            for stream, runner in self._runners.items()
            if (runner.plan, runner.exchange) != (plans.get(stream), exchanges.get(stream.exchange))
            or self._board.statuses[stream].state is State.FAILED
        ]
        await asyncio.gather(*map(self._stop, ending))
        for stream in ending:
            del self._runners[stream]
        for stream in self._board.statuses.keys() - plans.keys():
            self._board.remove(stream)
        self._board.plan = settings.plan()
        self._board.exchanges = {name: exchange.health for name, exchange in exchanges.items()}
        for stream, plan in plans.items():
            if stream not in self._runners:
                exchange = exchanges[stream.exchange]
                self._runners[stream] = Runner(stream, plan, exchange, self._shared)

    def start(self, tasks: asyncio.TaskGroup) -> None:
        """Run those that are not running yet."""
        for stream, runner in self._runners.items():
            if stream not in self._tasks:
                self._tasks[stream] = tasks.create_task(self._run_apart(runner), name=str(stream))

    def check_health(self) -> None:
        for runner in self._runners.values():
            runner.check_health()

    async def _stop(self, stream: Stream) -> None:
        """Between changes, so that whatever it has committed is also published."""
        task = self._tasks.pop(stream)
        async with self._runners[stream].working:
            task.cancel()
            await asyncio.wait([task])

    async def _run_apart(self, runner: Runner) -> None:
        """Keep one stream's failure from costing the others what they have learned."""
        try:
            await runner.run()
        except JournalError:
            raise
        except FatalError as error:
            runner.fail(str(error))
            if self._all_failed():
                raise
            log.error(str(error), **runner.stream._asdict())
        except Exception as error:
            runner.fail(repr(error))
            log.exception("the stream failed", **runner.stream._asdict())
            if self._all_failed():
                raise FatalError("every stream has failed; the log says why") from error

    def _all_failed(self) -> bool:
        return all(status.state is State.FAILED for status in self._board.statuses.values())
