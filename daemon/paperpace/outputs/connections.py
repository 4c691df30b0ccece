"""Limits on HTTP connections, which share the process's file descriptors with the feed."""

import asyncio
import socket
from typing import Any, cast

from aiohttp import web
from aiohttp.http import HttpProcessingError
from aiohttp.typedefs import Handler

MOST_OPEN = 128
FIRST_REQUEST_SECONDS = 10
NEXT_REQUEST_SECONDS = 75

# asyncio accepts this many at a time, and a few such batches are open before any is counted.
_BATCH = 64


async def listen(server: web.Server, host: str, port: int) -> asyncio.Server:
    """The application must have the middleware `renew`."""
    deadlines: dict[_Connection, asyncio.TimerHandle] = {}
    listener = await asyncio.get_running_loop().create_server(
        lambda: _Connection(server, deadlines), host, port, backlog=_BATCH
    )
    # The kernel's queue takes no descriptors, and a client that finds it full waits a second.
    for listening in listener.sockets:
        with listening.dup() as same:
            same.listen(socket.SOMAXCONN)
    return listener


@web.middleware
async def renew(request: web.Request, handler: Handler) -> web.StreamResponse:
    cast(_Connection, request.protocol).allow(NEXT_REQUEST_SECONDS)
    return await handler(request)


class _Connection(web.RequestHandler):
    """It is dropped if no request begins in time, whether the client is silent or not reading.

    At the limit the longest unused is dropped, not the newcomer, which may be a health check.
    """

    def __init__(
        self, server: web.Server, deadlines: dict["_Connection", asyncio.TimerHandle]
    ) -> None:
        super().__init__(server, loop=asyncio.get_running_loop())
        self._deadlines = deadlines

    def connection_made(self, transport: asyncio.BaseTransport) -> None:
        super().connection_made(transport)
        self._abort = cast(asyncio.Transport, transport).abort
        if len(self._deadlines) >= MOST_OPEN:
            next(iter(self._deadlines)).drop()
        self._deadlines[self] = self._loop.call_later(FIRST_REQUEST_SECONDS, self.drop)

    def connection_lost(self, exc: BaseException | None) -> None:
        super().connection_lost(exc)
        self._forget()

    def allow(self, seconds: float) -> None:
        if self._forget():
            self._deadlines[self] = self._loop.call_later(seconds, self.drop)

    def drop(self) -> None:
        self._forget()
        self._abort()

    def log_exception(self, *arguments: Any, **keywords: Any) -> None:
        """A malformed request gets its 400, and no traceback in the log."""
        if not isinstance(keywords.get("exc_info"), HttpProcessingError):
            super().log_exception(*arguments, **keywords)

    def _forget(self) -> bool:
        if deadline := self._deadlines.pop(self, None):
            deadline.cancel()
        return deadline is not None
