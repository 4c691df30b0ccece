"""Asking for the next pages of a long history before they are needed, to hide the round trips."""

import asyncio
from collections import deque
from typing import NamedTuple

from paperpace.exchange.client import Exchange
from paperpace.exchange.errors import FeedError
from paperpace.stream import Stream
from paperpace_strategies.features.bars import Bars


class Reply(NamedTuple):
    bars: Bars
    asked: int
    """When it was requested, which is the time to judge it by."""


class ReadAhead:
    """Once pages follow each other evenly, keeps up to `depth` more in flight, short of `end`.

    A reply is used only if it is for exactly the page wanted, so a wrong guess changes nothing.
    """

    def __init__(self, exchange: Exchange, stream: Stream, depth: int, end: int) -> None:
        self._exchange, self._stream, self._depth, self._end = exchange, stream, depth, end
        self._since = self._step = self._limit = self._streak = 0
        self._ahead: deque[asyncio.Task[Reply | FeedError]] = deque()

    async def read(self, since: int, limit: int) -> Reply:
        step = since - self._since
        is_even = step > 0 and (step, limit) == (self._step, self._limit)
        self._since, self._step, self._limit = since, step, limit
        self._streak = self._streak + 1 if is_even else 0
        if not is_even:
            self.cancel()
        if self._streak and self._depth:
            while len(self._ahead) <= min(self._streak, self._depth):
                later = since + len(self._ahead) * step
                if self._ahead and later >= self._end:
                    break
                self._ahead.append(asyncio.create_task(self._ask(later, limit)))
        outcome = await (self._ahead.popleft() if self._ahead else self._ask(since, limit))
        if isinstance(outcome, FeedError):
            raise outcome
        return outcome

    async def read_aside(self, since: int, limit: int) -> Reply:
        """A page that is no part of the run."""
        asked = self._exchange.clock.now()
        bars = await self._exchange.fetch_bars(self._stream, since, limit)
        return Reply(bars, min(asked, self._exchange.clock.now()))  # The clock can be set back.

    def cancel(self) -> None:
        while self._ahead:
            self._ahead.pop().cancel()

    async def _ask(self, since: int, limit: int) -> Reply | FeedError:
        """The error is returned, because nothing may ever wait for this request."""
        try:
            return await self.read_aside(since, limit)
        except FeedError as error:
            return error
