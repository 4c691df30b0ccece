"""The time at an exchange, whatever the host's clock says, and however its replies go wrong."""

import asyncio
import math
from collections.abc import Awaitable, Callable

import structlog

from paperpace.backoff import Backoff
from paperpace.clock import Clock
from paperpace.exchange.errors import FeedError
from paperpace.times import SECOND

log = structlog.get_logger(__name__)

_MEASURE_EVERY_SECONDS = 300
_RECHECK_SECONDS = 10  # Long enough for a cached reply to disagree with itself.
_JUMP_SECONDS = 2
_LONGEST_SLEEP_SECONDS = 10  # A suspend stops the monotonic clock; this bounds the oversleep.


class ExchangeClock:
    """The last time that the exchange gave, plus the monotonic time since its reply arrived.

    Until there is a measurement it is the host's wall clock. Each source of time is kept as an
    origin: what it would have said, in seconds, at monotonic zero.
    """

    def __init__(
        self,
        name: str,
        clock: Clock,
        fetch_time: Callable[[], Awaitable[int | None]],
        bad_reply: Callable[[str], FeedError],
    ) -> None:
        self._clock, self._fetch_time, self._bad_reply = clock, fetch_time, bad_reply
        self._log = log.bind(exchange=name)
        self._measured: float | None = None
        self._proven = -math.inf  # No bar is sent before it opens.
        self._doubted = -math.inf  # The last measurement that was not believed.
        self._believed_reply: int | None = None
        self._last_host = self._host
        self._may_be_behind = False
        self._measure_at = -math.inf
        self._backoff = Backoff(longest_seconds=60)
        self._lock = asyncio.Lock()

    @property
    def measured(self) -> bool:
        return self._measured is not None

    @property
    def offset_seconds(self) -> float | None:
        """How far the exchange is ahead of the host."""
        return None if self._measured is None else self._measured - self._host

    @property
    def agrees_with_host(self) -> bool:
        return self._measured is not None and abs(self._measured - self._host) <= _JUMP_SECONDS

    @property
    def unproven(self) -> float:
        """How many milliseconds of the present time no bar bears out."""
        return max(self._origin - self._proven, 0) * SECOND

    def now(self) -> int:
        """In Unix milliseconds."""
        return math.floor((self._origin + self._clock.monotonic()) * SECOND)

    def saw_bar(self, time: int) -> None:
        """A reply has just come with a bar that opens at this time, which is not in the future."""
        self._proven = max(self._proven, time / SECOND - self._clock.monotonic())

    def saw_future_bars(self, time: int) -> None:
        """Bars have been traded up to a later time. If the host agrees, its clock takes over."""
        if not self._may_be_behind:
            self._may_be_behind, self._measure_at = True, -math.inf
        if self._clock.wall() * SECOND >= time:
            self._measured = None
            self.saw_bar(time)

    async def sleep_until(self, time: int) -> None:
        while True:
            await self.measure_if_due()
            remaining = (time - self.now()) / SECOND
            await self._clock.sleep(min(max(remaining, 0), _LONGEST_SLEEP_SECONDS))
            if self.now() >= time:
                return

    async def measure_if_due(self) -> None:
        """Measure at the start, periodically, and after a suspend or a step of the wall clock."""
        if self._lock.locked() and self._believed_reply:
            return  # The last measurement is safe to go on with, and this one may hang.
        async with self._lock:
            if abs(self._host - self._last_host) > _JUMP_SECONDS:
                self._may_be_behind, self._measure_at = True, -math.inf
            self._last_host = self._host
            if self._clock.monotonic() >= self._measure_at:
                try:
                    wait = await self._measure()
                except FeedError:
                    wait = self._backoff.next()
                self._measure_at = self._clock.monotonic() + wait

    async def _measure(self) -> float:
        """Give the seconds until the next measurement."""
        if (reply := await self._fetch_time()) is None:
            return _RECHECK_SECONDS
        origin, expected = reply / SECOND - self._clock.monotonic(), self._origin
        if abs(origin - expected) > _JUMP_SECONDS:
            again = (await self._fetch_time() or reply) / SECOND - self._clock.monotonic()
            origin = sorted([origin, again, expected])[1]
        if self._believed_reply and (doubt := self._doubt(origin, expected)):
            if reply == self._believed_reply and self._host > expected + _JUMP_SECONDS:
                self._measured = None  # The reply that was believed came from the same cache.
            self._doubted = origin
            self._bad_reply(doubt)
            return _RECHECK_SECONDS + self._backoff.next()
        self._measured, self._proven = origin, min(self._proven, origin + _JUMP_SECONDS)
        self._believed_reply, self._doubted, self._may_be_behind = reply, -math.inf, False
        self._backoff.reset()
        if abs(origin - expected) > _JUMP_SECONDS and not self.agrees_with_host:
            self._log.info(
                "the exchange's clock differs from this machine's, and bars are timed by it",
                seconds_ahead=round(origin - self._host),
            )
        leapt = origin > expected + _JUMP_SECONDS
        return _RECHECK_SECONDS if leapt else _MEASURE_EVERY_SECONDS

    def _doubt(self, origin: float, expected: float) -> str | None:
        """Why a measurement that differs from the time kept so far is not to be believed."""
        leap = origin - expected
        if leap > _JUMP_SECONDS:
            borne_out = self._may_be_behind or origin <= self._host + _JUMP_SECONDS
            return None if borne_out else f"its time has leapt {leap:.0f} s ahead"
        if leap < -_JUMP_SECONDS:
            steady = abs(origin - self._doubted) <= _JUMP_SECONDS
            if not steady or origin < self._proven - _JUMP_SECONDS:
                return f"its time has fallen {-leap:.0f} s behind"
        return None

    @property
    def _origin(self) -> float:
        return self._host if self._measured is None else self._measured

    @property
    def _host(self) -> float:
        return self._clock.wall() - self._clock.monotonic()
