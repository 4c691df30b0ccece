"""How a test or a benchmark can watch the stand-in's requests, and spoil its replies."""

from collections.abc import Awaitable, Callable
from typing import Any, NamedTuple

from aiohttp import web

from paperpace.demo.venue import Endpoint, Listing, Venue
from paperpace.stream import Stream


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
