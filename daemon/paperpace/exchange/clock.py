"""The time at an exchange, whatever the host's clock says."""

import asyncio
import math
from collections.abc import Awaitable, Callable

from paperpace.backoff import Backoff
from paperpace.clock import Clock
from paperpace.exchange.errors import FeedError
from paperpace.times import SECOND

_MEASURE_EVERY_SECONDS = 300
_JUMP_SECONDS = 2
_LONGEST_SLEEP_SECONDS = 10  # A suspend stops the monotonic clock; this bounds the oversleep.


class ExchangeClock:
    """The last time that the exchange gave, plus the monotonic time since its reply arrived.

    That can only be behind the truth, which is the safe side. Until there is a measurement, and
    on exchanges that do not tell the time, it is the host's wall clock.
    """

    def __init__(self, clock: Clock, fetch_time: Callable[[], Awaitable[int]] | None) -> None:
        self._clock = clock
        self._fetch_time = fetch_time
        self._origin: float | None = None  # The exchange's time, in seconds, at monotonic zero.
        self._wall_origin = self._host_origin()
        self._measure_at = -math.inf
        self._backoff = Backoff(longest_seconds=60)
        self._lock = asyncio.Lock()

    @property
    def measured(self) -> bool:
        return self._origin is not None

    @property
    def offset_seconds(self) -> float | None:
        """How far the exchange is ahead of the host."""
        return None if self._origin is None else self._origin - self._host_origin()

    def now(self) -> int:
        """In Unix milliseconds."""
        origin = self._host_origin() if self._origin is None else self._origin
        return math.floor((origin + self._clock.monotonic()) * SECOND)

    async def sleep_until(self, time: int) -> None:
        while True:
            await self.measure_if_due()
            remaining = (time - self.now()) / SECOND
            await self._clock.sleep(min(max(remaining, 0), _LONGEST_SLEEP_SECONDS))
            if self.now() >= time:
                return

    async def measure_if_due(self) -> None:
        """Measure at the start, periodically, and after a suspend or a step of the wall clock."""
        if self._lock.locked() and self.measured:
            return  # The last measurement is safe to go on with, and this one may hang.
        async with self._lock:
            jumped = abs(self._host_origin() - self._wall_origin) > _JUMP_SECONDS
            if self._fetch_time and (jumped or self._clock.monotonic() >= self._measure_at):
                self._wall_origin = self._host_origin()
                try:
                    await self._measure(self._fetch_time)
                    self._backoff.reset()
                    wait: float = _MEASURE_EVERY_SECONDS
                except FeedError:
                    wait = self._backoff.next()
                self._measure_at = self._clock.monotonic() + wait

    async def _measure(self, fetch_time: Callable[[], Awaitable[int]]) -> None:
        async def ask() -> float:
            return await fetch_time() / SECOND - self._clock.monotonic()

        expected = self._host_origin() if self._origin is None else self._origin
        origin = await ask()
        if origin > expected + _JUMP_SECONDS:  # Believed wrongly, this would close a forming bar.
            origin = min(origin, await ask())
        elif origin < expected - _JUMP_SECONDS:  # A slow or cached reply would delay every bar.
            origin = min(expected, await ask())
        self._origin = origin

    def _host_origin(self) -> float:
        return self._clock.wall() - self._clock.monotonic()
