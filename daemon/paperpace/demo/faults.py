"""What can go wrong with a reply. Each fault works on every venue, in that venue's format."""

from collections.abc import Awaitable, Callable, Mapping
from typing import Any, NamedTuple

from aiohttp import web

from paperpace.demo.venue import BarRow, Endpoint, Listing, Venue
from paperpace.stream import Stream
from paperpace.times import DAY


class Call(NamedTuple):
    """A request, as the stand-in understood it."""

    endpoint: Endpoint
    stream: Stream | None
    now: int
    venue: Venue
    request: web.Request


class Fault(NamedTuple):
    """With no field set, it is the true reply."""

    age: int = 0
    """Answer as things stood this many milliseconds ago, like a cache or a lagging server."""
    rows: Callable[[list[Any]], list[Any]] = list
    """Change the bars, quotes or funding rates, which are given oldest first."""
    listings: Callable[[list[Listing]], list[Listing]] = list
    """Change the list of markets."""
    reply: Callable[[Call], web.Response] | None = None
    """Send this instead."""
    delay: Callable[[], Awaitable[object]] | None = None
    """Wait for this between writing the reply and sending it."""


def page(status: int, text: str = "<html>no</html>", retry_after: str | None = None) -> Fault:
    headers = {"Retry-After": retry_after} if retry_after else {}
    return Fault(reply=lambda _: web.Response(status=status, text=text, headers=headers))


def without(*times: int) -> Fault:
    return Fault(rows=lambda rows: [row for row in rows if row.time not in times])


def altered(changes: Mapping[int, Callable[[BarRow], BarRow]]) -> Fault:
    """Change the bars that open at these times: revise them, or make them invalid."""
    return Fault(rows=lambda rows: [changes[r.time](r) if r.time in changes else r for r in rows])


def _each(change: Callable[[BarRow], BarRow]) -> Fault:
    return Fault(rows=lambda rows: [change(row) for row in rows])


def _hang_up(call: Call) -> web.Response:
    if transport := call.request.transport:
        transport.write(b"HTTP/1.1 200 OK\r\nContent-Length: 1000\r\n\r\n[[17")
        transport.close()
    return web.Response()


def _with_a_later_row(rows: list[BarRow]) -> list[BarRow]:
    return rows + [row._replace(time=row.time + 2800 * DAY) for row in rows[-1:]]


FAULTS = {
    "server error": page(500),
    "unavailable": page(503),
    "gateway timeout": page(504),
    "proxy timeout": page(524),
    "rate limit": Fault(reply=lambda call: call.venue.too_many_requests()),
    "retry after": page(429, retry_after="20"),
    "ban": page(418, retry_after="120"),
    "forbidden": page(403),
    "geo-block": page(451, '{"code": 0, "msg": "restricted location"}'),
    "delisted": Fault(reply=lambda call: call.venue.unknown_symbol()),
    "error page": page(200),
    "broken JSON": page(200, "[[17"),
    "other JSON": page(200, '{"status": "maintenance"}'),
    "empty body": page(200, ""),
    "cut off": Fault(reply=_hang_up),
    "cached": Fault(age=25_000),
    "no rows": Fault(rows=lambda _: []),
    "no newest row": Fault(rows=lambda rows: rows[:-1]),
    "no oldest row": Fault(rows=lambda rows: rows[1:]),
    "reversed": Fault(rows=lambda rows: rows[::-1]),
    "repeated rows": Fault(rows=lambda rows: rows + rows),
    "rows that disagree": Fault(rows=lambda rows: rows + [r._replace(volume="1") for r in rows]),
    "null prices": _each(lambda row: row._replace(open=None, volume="0")),
    "NaN": _each(lambda row: row._replace(close="NaN")),
    "high below low": _each(lambda row: row._replace(high="1", low="2")),
    "off the grid": _each(lambda row: row._replace(time=row.time + 14_000)),
    "row from the future": Fault(age=25_000, rows=_with_a_later_row),
}
"""Faults that may strike any one reply. None of them may cost a bar or change one."""
