"""Sending any request to an exchange: in its turn, with its reply checked and a failure counted."""

import math
from collections.abc import Awaitable, Callable, Mapping
from contextvars import ContextVar
from datetime import UTC
from email.utils import parsedate_to_datetime
from http import HTTPStatus
from typing import Any, NamedTuple
from urllib.parse import urlsplit

import structlog

from paperpace.clock import Clock
from paperpace.config.settings import ExchangeSettings
from paperpace.errors import FatalError
from paperpace.exchange.clock import ExchangeClock
from paperpace.exchange.errors import FeedError, feed_error, kind_of_status
from paperpace.exchange.hooks import hooked
from paperpace.exchange.quirks import quirks_of
from paperpace.exchange.rate_limit import PausedError, RateLimit
from paperpace.health import ErrorKind, ExchangeHealth
from paperpace.logs import Reminders
from paperpace.times import SECOND, format_time

log = structlog.get_logger(__name__)

_BAN_SECONDS = 30  # A longer pause is told to the user.
_LONGEST_RETRY_AFTER = {  # In seconds. On any other reply the header means nothing.
    ErrorKind.RATE_LIMITED: math.inf,
    ErrorKind.BLOCKED: math.inf,
    ErrorKind.UNREACHABLE: 300,
    ErrorKind.TIMEOUT: 300,
}
_FAR_FUTURE = 10**13  # A later time is in the wrong unit.


class _Turn(NamedTuple):
    spare: bool
    least_seconds: float


_TURN: ContextVar[_Turn] = ContextVar("turn")  # ccxt tells its throttle nothing but a cost.


class Transport:
    def __init__(self, ccxt_class: type, settings: ExchangeSettings, clock: Clock) -> None:
        self.name, self.quirks = ccxt_class.__name__, quirks_of(ccxt_class)
        self.clock = ExchangeClock(self.name, clock, self._fetch_time, self.bad_reply)
        self.health = ExchangeHealth(clock_offset_seconds=lambda: self.clock.offset_seconds)
        self.rate_limit = RateLimit(clock, self.quirks.burst_seconds)
        self.longest_pause_seconds = math.inf
        self._host_clock, self._reminders = clock, Reminders(clock)
        self._ban_ends = 0
        self._date: tuple[str, float] = "", 0  # The last Date header, and its monotonic time.

        self.client = client = hooked(ccxt_class)(self)
        if settings.proxy:
            client.httpsProxy = str(settings.proxy.get_secret_value())
        if settings.base_url:
            client.urls["api"] = _moved(client.urls["api"], str(settings.base_url).rstrip("/"))

    async def call(
        self, request: Callable[[], Awaitable[Any]], *, spare: bool = False, history: bool = False
    ) -> Any:
        """A `spare` request gives way to all others. One for `history` is for bars or funding."""
        _TURN.set(_Turn(spare, self.quirks.least_history_seconds if history else 0))
        try:
            reply = await request()
        except Exception as cause:
            raise self.counted(feed_error(self.name, cause)) from None
        if unused := self.client.unused_hooks():
            raise FatalError(
                f"this version of ccxt does not call {' or '.join(sorted(unused))}, so rate limits"
                " and bad replies would go unnoticed; install ccxt 4.6"
            )
        self.rate_limit.accepted()
        return reply

    def seconds(self, cost: float) -> float:
        """ccxt counts costs in units of the exchange's `rateLimit`."""
        seconds: float = cost * self.client.rateLimit / SECOND
        return seconds

    @property
    def ban(self) -> str | None:
        return str(self._paused(self._ban_ends)) if self.now() < self._ban_ends else None

    def bad_reply(self, detail: str) -> FeedError:
        return self.counted(FeedError(self.name, ErrorKind.BAD_REPLY, detail))

    def counted(self, error: FeedError) -> FeedError:
        self.health.errors[error.kind] += 1
        if error.kind is ErrorKind.RATE_LIMITED:
            self.rate_limit.refused()
        if self._reminders.due(error.kind):
            log.warning(f"{error}; retrying", exchange=self.name, kind=error.kind.value)
        return error

    def now(self) -> int:
        return self.clock.now()

    async def before_request(self, cost: float) -> None:
        turn = _TURN.get()
        seconds = max(self.seconds(cost), turn.least_seconds)
        if turn.spare:
            await self.rate_limit.wait_for_spare(seconds)
            return
        try:
            await self.rate_limit.wait(seconds, self.longest_pause_seconds)
        except PausedError:
            raise self._paused(self._pause_ends()) from None

    def on_reply(self, status: int, headers: Mapping[str, str]) -> None:
        headers = {name.lower(): value for name, value in headers.items()}
        self._date = headers.get("date", ""), self._host_clock.monotonic()
        if not (kind := kind_of_status(status)):
            return
        detail = f"HTTP {status}"
        if status == HTTPStatus.FORBIDDEN and (pauses := self.quirks.pauses_after_403):
            kind, detail = ErrorKind.RATE_LIMITED, f"{detail}: its firewall blocks this address"
            self.rate_limit.refused(pauses)
        if (seconds := self._seconds_until(headers.get("retry-after", ""))) > 0:
            self.rate_limit.pause(min(seconds, _LONGEST_RETRY_AFTER[kind]))
        if self.rate_limit.pause_seconds > _BAN_SECONDS:
            known, self._ban_ends = self.ban, self._pause_ends()
            if not known:
                log.warning(self.ban, exchange=self.name)
        raise FeedError(self.name, kind, detail)

    def on_body(self, body: object) -> None:
        """ccxt would read an error page or a broken body as "no bars", which looks like a gap."""
        if not isinstance(body, dict | list) and not str(body).isdigit():
            raise FeedError(self.name, ErrorKind.BAD_REPLY, "it is not JSON")

    async def _fetch_time(self) -> int | None:
        """An exchange with no call for the time still dates its replies."""
        if not self.client.has.get("fetchTime"):
            header, seen = self._date
            date = _parse_date(header)
            return date and date + math.floor((self._host_clock.monotonic() - seen) * SECOND)
        time = await self.call(self.client.fetch_time)
        if not isinstance(time, int) or not 0 < time < _FAR_FUTURE:
            raise self.bad_reply("the time is missing")
        return time

    def _seconds_until(self, retry_after: str) -> float:
        try:
            return float(retry_after)
        except ValueError:
            return ((_parse_date(retry_after) or 0) - self.now()) / SECOND

    def _pause_ends(self) -> int:
        return self.now() + round(self.rate_limit.pause_seconds * SECOND)

    def _paused(self, until: int) -> FeedError:
        return FeedError(self.name, ErrorKind.RATE_LIMITED, f"none until {format_time(until)}")


def _parse_date(header: str) -> int | None:
    try:
        date = parsedate_to_datetime(header)
    except (ValueError, OverflowError):
        return None
    return round(date.replace(tzinfo=date.tzinfo or UTC).timestamp() * SECOND)


def _moved(urls: Any, origin: str) -> Any:
    """Replace the scheme and host of each URL in ccxt's nested table, keeping the path."""
    if isinstance(urls, dict):
        return {key: _moved(url, origin) for key, url in urls.items()}
    return origin + urlsplit(urls).path if isinstance(urls, str) else urls
