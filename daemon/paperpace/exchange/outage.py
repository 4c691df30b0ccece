"""Noticing that a whole exchange is down, and backing off without holding up a working stream."""

import asyncio
from collections import Counter
from collections.abc import Hashable

from paperpace.backoff import Backoff
from paperpace.clock import Clock
from paperpace.exchange.errors import FeedError
from paperpace.health import ErrorKind, ExchangeHealth, Outage

_FREE_ATTEMPTS = 2
_LONGEST_SECONDS = {
    ErrorKind.UNREACHABLE: 5,
    ErrorKind.TIMEOUT: 5,
    ErrorKind.BLOCKED: 60,
    ErrorKind.RATE_LIMITED: 0,  # The rate limit pauses all.
}
_GLANCE_SECONDS = 0.5


class OutageWatch:
    """Callers that keep failing take turns, ever more slowly, until any request succeeds.

    A caller's first attempt and first retry never wait here. It is an outage once two callers
    have begun to fail since the last success, since one may have a fault of its own.
    """

    def __init__(self, clock: Clock, health: ExchangeHealth) -> None:
        self._clock, self._health = clock, health
        self._failures: Counter[Hashable] = Counter()
        self._newly_failing: list[int] = []  # When each began, since the last success.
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

    def failed(self, caller: Hashable, error: FeedError, now: int, *, alone: bool) -> None:
        """A caller is `alone` if no other is using the exchange."""
        if error.kind not in _LONGEST_SECONDS:
            return
        if not self._failures[caller]:  # It owes nothing for the others' failures.
            self._start_over()
            self._newly_failing.append(now)
        self._failures[caller] += 1
        self._cause = error.kind
        enough = 1 if alone or error.kind is ErrorKind.RATE_LIMITED else 2
        if len(self._newly_failing) >= enough:
            self._health.outage = Outage(self._newly_failing[0], error.kind, str(error))

    def succeeded(self, caller: Hashable) -> None:
        del self._failures[caller]
        self._cause = self._health.outage = None
        self._newly_failing.clear()
        self._start_over()

    def _start_over(self) -> None:
        self._backoff.reset()
        self._next_turn = self._clock.monotonic()
