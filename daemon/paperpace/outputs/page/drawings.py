"""When to draw: only for a viewer, only what has changed, and with rests in between."""

import asyncio
import math
from collections import OrderedDict
from contextlib import suppress
from typing import NamedTuple

import structlog

from paperpace.clock import Clock
from paperpace.errors import FatalError
from paperpace.outputs.page.jobs import Job, draw, encoded
from paperpace.processes import Worker
from paperpace.status import Board, Status
from paperpace.stream import Stream
from paperpace.views.html.markup import tag

log = structlog.get_logger(__name__)

_KEPT = 16
_REST_PER_SECOND_OF_WORK = 9
_LEAST_REST_SECONDS = 1.5
_RETRY_SECONDS = 30
_IDLE_SECONDS = 10
_PATIENCE_SECONDS = 60
_GROWTH = 1.01  # Reruns are worth doing again when there are this many times the bars.


class _Kept(NamedTuple):
    body: bytes
    version: object
    due: float
    """When it may be drawn again, on the monotonic clock."""


class Drawings:
    """One job's newest results, which all viewers share. It draws one stream at a time."""

    def __init__(self, job: Job, board: Board, worker: Worker, clock: Clock) -> None:
        self._job, self._board, self._worker, self._clock = job, board, worker, clock
        self._kept: OrderedDict[Stream, _Kept] = OrderedDict()
        self._wanted: dict[Stream, float] = {}  # The queue, with when each was last asked for.
        self._asked = asyncio.Event()

    def look(self, status: Status) -> bytes | None:
        """Give what there is without waiting, and order a new drawing if one is due."""
        stream, now = status.stream, self._clock.monotonic()
        if kept := self._kept.get(stream):
            self._kept.move_to_end(stream)
        if not kept or (now >= kept.due and kept.version != self._version(status)):
            self._wanted[stream] = now
            self._asked.set()
        return kept.body if kept else None

    async def run(self) -> None:
        try:
            while True:
                await self._asked.wait()
                while self._wanted or await self._asked_soon():
                    stream = next(iter(self._wanted))
                    await self._draw_while_wanted(stream)
                    del self._wanted[stream]
                self._worker.stop()
        finally:
            self._worker.stop()

    async def _asked_soon(self) -> bool:
        self._asked.clear()
        with suppress(TimeoutError):
            await asyncio.wait_for(self._asked.wait(), _IDLE_SECONDS)
        return bool(self._wanted)

    async def _draw_while_wanted(self, stream: Stream) -> None:
        if not self._is_wanted(stream):
            return
        async with asyncio.TaskGroup() as tasks:
            task = tasks.create_task(self._draw(self._board.statuses[stream]))
            while not task.done() and self._is_wanted(stream):
                await asyncio.wait([task], timeout=1)
            task.cancel()

    async def _draw(self, status: Status) -> None:
        stream, board = status.stream, self._board
        try:
            body, seconds = await self._worker.run(
                draw, self._job, board.data_dir, stream, board.plan
            )
            version, rest = self._version(status), _REST_PER_SECOND_OF_WORK * seconds
        except FatalError as error:
            log.warning("cannot draw the page", job=self._job, error=str(error), **stream._asdict())
            apology = tag("span", f"This part cannot be shown: {error}", class_="bad")
            body = encoded(dict.fromkeys(self._job.parts, apology))
            version, rest = None, _RETRY_SECONDS
        due = self._clock.monotonic() + max(rest, _LEAST_REST_SECONDS)
        self._kept[stream] = _Kept(body, version, due)
        if len(self._kept) > _KEPT:
            self._kept.popitem(last=False)

    def _is_wanted(self, stream: Stream) -> bool:
        waited = self._clock.monotonic() - self._wanted[stream]
        return waited < _PATIENCE_SECONDS and stream in self._board.statuses

    def _version(self, status: Status) -> object:
        if self._job is Job.CHARTS:
            return status.strategies, status.live
        verdicts = {name: strategy.verdict for name, strategy in status.strategies.items()}
        return status.settings, status.winner, verdicts, int(math.log(status.bars, _GROWTH))
