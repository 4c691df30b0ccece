"""When to draw: only for a viewer, only what has changed, and with rests in between."""

import asyncio
import gzip
import math
from collections import OrderedDict
from contextlib import suppress
from typing import NamedTuple

import structlog

from paperpace.clock import Clock
from paperpace.outputs.page.painter import Painter
from paperpace.outputs.page.slots import Part
from paperpace.status import Board, Status
from paperpace.stream import Stream
from paperpace.views.html.blocks import notice
from paperpace.views.html.markup import tag

log = structlog.get_logger(__name__)

_KEPT = 16
_REST_PER_SECOND_OF_WORK = 9
_LEAST_REST_SECONDS = 1.5
_RETRY_SECONDS = 30
_IDLE_SECONDS = 10
_PATIENCE_SECONDS = 60
_GROWTH = 1.01  # Start points are worth doing again when there are this many times the bars.


class Drawing(NamedTuple):
    gzipped: bytes
    version: object
    due: float
    """When it may be drawn again, on the monotonic clock."""


class Gallery:
    """The newest drawings of one part, which all viewers share. It does one job at a time."""

    def __init__(self, part: Part, board: Board, painter: Painter, clock: Clock) -> None:
        self._part, self._board, self._painter, self._clock = part, board, painter, clock
        self._drawings: OrderedDict[Stream, Drawing] = OrderedDict()
        self._wanted: dict[Stream, float] = {}  # The queue, with when each was last asked for.
        self._asked = asyncio.Event()

    def look(self, status: Status) -> bytes | None:
        """Give what there is without waiting, and order a new drawing if one is due."""
        stream, now = status.stream, self._clock.monotonic()
        if drawing := self._drawings.get(stream):
            self._drawings.move_to_end(stream)
        if not drawing or (now >= drawing.due and drawing.version != self._version(status)):
            self._wanted[stream] = now
            self._asked.set()
        return drawing.gzipped if drawing else None

    async def run(self) -> None:
        try:
            while True:
                await self._asked.wait()
                while self._wanted or await self._asked_soon():
                    stream = next(iter(self._wanted))
                    await self._draw_while_wanted(stream)
                    del self._wanted[stream]
                await self._painter.stop()
        finally:
            await self._painter.stop()

    async def _asked_soon(self) -> bool:
        self._asked.clear()
        with suppress(TimeoutError):
            await asyncio.wait_for(self._asked.wait(), _IDLE_SECONDS)
        return bool(self._wanted)

    async def _draw_while_wanted(self, stream: Stream) -> None:
        if not self._is_wanted(stream):
            return
        async with asyncio.TaskGroup() as tasks:
            job = tasks.create_task(self._draw(stream))
            while not job.done() and self._is_wanted(stream):
                await asyncio.wait([job], timeout=1)
            job.cancel()
        if job.cancelled():
            await self._painter.stop()

    async def _draw(self, stream: Stream) -> None:
        assert self._board.data_dir
        version = self._version(self._board.statuses[stream])
        gzipped, seconds, error = await self._painter.paint(
            self._part, self._board.data_dir, stream
        )
        rest = max(_REST_PER_SECOND_OF_WORK * seconds, _LEAST_REST_SECONDS)
        if error:
            log.warning("cannot draw the page", part=self._part, error=error, **stream._asdict())
            apology = tag("section", notice(f"The {self._part} cannot be shown: {error}", "bad"))
            gzipped = gzip.compress(apology.encode(errors="replace"))
            version, rest = None, max(rest, _RETRY_SECONDS)
        self._drawings[stream] = Drawing(gzipped, version, self._clock.monotonic() + rest)
        if len(self._drawings) > _KEPT:
            self._drawings.popitem(last=False)

    def _is_wanted(self, stream: Stream) -> bool:
        return self._clock.monotonic() - self._wanted[stream] < _PATIENCE_SECONDS

    def _version(self, status: Status) -> object:
        if self._part is Part.CHARTS:
            return status.strategies
        verdicts = {name: strategy.verdict for name, strategy in status.strategies.items()}
        return verdicts, int(math.log(status.bars, _GROWTH))
