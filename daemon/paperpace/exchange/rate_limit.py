"""Spacing out the requests that all streams make to one exchange."""

import asyncio
import math

from paperpace.backoff import Backoff
from paperpace.clock import Clock

_MINUTE = 60
_LONGEST_PAUSE_SECONDS = 3 * 86_400


class PausedError(Exception):
    """The pause is longer than the caller will wait."""


class RateLimit:
    """Takes the place of ccxt's throttle, which cannot pause and is misled by a clock step.

    Quotes and funding use only what requests for bars leave spare. A request for bars never
    waits for one of them: the next spare request waits the longer instead.
    """

    def __init__(self, clock: Clock, burst_seconds: float) -> None:
        self._clock = clock
        self._burst = burst_seconds
        self._free_at = self._paused_until = -math.inf
        self._all_paid_at = self._spare_paid_at = -math.inf
        self._spare_queue = asyncio.Lock()
        self._backoff = Backoff(longest_seconds=300)
        self._refusals = 0

    def charge(self, cost_seconds: float) -> float:
        """A little extra, so that a burst and the minute after it still fit in the limit."""
        return cost_seconds * (_MINUTE + self._burst) / _MINUTE

    @property
    def pause_seconds(self) -> float:
        """What is left of a pause."""
        return max(self._paused_until - self._clock.monotonic(), 0)

    async def wait(self, cost_seconds: float, longest_pause_seconds: float = math.inf) -> None:
        """Return when a request that uses up this much of the limit may be sent."""
        while True:
            if self.pause_seconds > longest_pause_seconds:
                raise PausedError
            now = self._clock.monotonic()
            turn = max(self._free_at, self._paused_until, now - self._burst)
            self._free_at = turn + self.charge(cost_seconds)
            self._all_paid_at = max(self._all_paid_at, turn) + self.charge(cost_seconds)
            if turn > now:
                await self._clock.sleep(turn - now)
            if not self.pause_seconds:
                return

    async def wait_for_spare(self, cost_seconds: float) -> None:
        """The same for a request that gives way to all others. It never goes in a burst."""
        async with self._spare_queue:
            while (remaining := self._spare_at - self._clock.monotonic()) > 0:
                await self._clock.sleep(remaining)
            now, charge = self._clock.monotonic(), self.charge(cost_seconds)
            self._all_paid_at = max(self._all_paid_at, now - self._burst) + charge
            self._spare_paid_at = now + charge

    def pause(self, seconds: float) -> None:
        until = self._clock.monotonic() + min(seconds, _LONGEST_PAUSE_SECONDS)
        self._paused_until = max(self._paused_until, until)

    def refused(self, pauses: tuple[float, ...] = ()) -> None:
        """Pause, for longer each time. Requests that were already in flight count as one."""
        if not self.pause_seconds:
            self._refusals += 1
            self.pause(pauses[: self._refusals][-1] if pauses else self._backoff.next())

    def accepted(self) -> None:
        if not self.pause_seconds:
            self._backoff.reset()
            self._refusals = 0

    @property
    def _spare_at(self) -> float:
        return max(self._all_paid_at, self._spare_paid_at, self._paused_until)
