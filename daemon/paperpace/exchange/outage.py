"""Backing off from a whole exchange while it is down, without holding up a stream that works."""

import asyncio
from collections import Counter
from collections.abc import Hashable

from paperpace.backoff import Backoff
from paperpace.clock import Clock
from paperpace.health import ErrorKind

_FREE_ATTEMPTS = 2
_LONGEST_SECONDS = {ErrorKind.UNREACHABLE: 5, ErrorKind.TIMEOUT: 5, ErrorKind.BLOCKED: 60}
_GLANCE_SECONDS = 0.5


class OutageBackoff:
    """Callers that keep failing take turns, ever more slowly, until any request succeeds.

    A caller's first attempt and first retry never wait here.
    """

    def __init__(self, clock: Clock) -> None:
        self._clock = clock
        self._failures: Counter[Hashable] = Counter()
        self._cause: ErrorKind | None = None
        self._queue = asyncio.Lock()
        self._next_turn = 0.0
        self._backoff = Backoff(longest_seconds=max(_LONGEST_SECONDS.values()))

    async def turn(self, caller: Hashable) -> None:
        if self._failures[caller] < _FREE_ATTEMPTS:
            return
        async with self._queue:
            while self._cause and (remaining := self._next_turn - self._clock.monotonic()) > 0:
                await self._clock.sleep(min(remaining, _GLANCE_SECONDS))
            if self._cause:
                pause = self._backoff.next(at_most=_LONGEST_SECONDS[self._cause])
                self._next_turn = self._clock.monotonic() + pause

    def failed(self, caller: Hashable, kind: ErrorKind) -> None:
        if kind in _LONGEST_SECONDS:
            if not self._failures[caller]:  # It owes nothing for the others' failures.
                self._start_over()
            self._failures[caller] += 1
            self._cause = kind

    def succeeded(self, caller: Hashable) -> None:
        del self._failures[caller]
        self._cause = None
        self._start_over()

    def _start_over(self) -> None:
        self._backoff.reset()
        self._next_turn = self._clock.monotonic()
