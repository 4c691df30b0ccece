"""Spacing out the requests that all streams make to one exchange."""

import math
from datetime import UTC
from email.utils import parsedate_to_datetime

from paperpace.backoff import Backoff
from paperpace.clock import Clock

_MINUTE = 60
_LONGEST_BAN_SECONDS = 3 * 86_400


class PausedError(Exception):
    """The pause is longer than the caller will wait."""


class RateLimit:
    """Takes the place of ccxt's throttle, which cannot pause and is misled by a clock step."""

    def __init__(self, clock: Clock, burst_seconds: float) -> None:
        self._clock = clock
        self._burst = burst_seconds
        self._free_at = self._paused_until = -math.inf
        self._backoff = Backoff(longest_seconds=300)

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
            if turn > now:
                await self._clock.sleep(turn - now)
            if not self.pause_seconds:
                return

    def obey(self, retry_after: str, now_seconds: float) -> None:
        """Pause for as long as a Retry-After header asks, in seconds or until a date."""
        try:
            seconds = float(retry_after)
        except ValueError:
            try:
                date = parsedate_to_datetime(retry_after)
            except ValueError:
                return
            seconds = date.replace(tzinfo=date.tzinfo or UTC).timestamp() - now_seconds
        if seconds > 0:
            self._pause(min(seconds, _LONGEST_BAN_SECONDS))

    def refused(self) -> None:
        """Pause, for longer each time. Requests that were already in flight count as one."""
        if not self.pause_seconds:
            self._pause(self._backoff.next())

    def accepted(self) -> None:
        if not self.pause_seconds:
            self._backoff.reset()

    def _pause(self, seconds: float) -> None:
        self._paused_until = max(self._paused_until, self._clock.monotonic() + seconds)
