"""The read-only HTTP endpoints."""

import errno
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, closing
from typing import cast

from aiohttp import web
from prometheus_client import CONTENT_TYPE_PLAIN_0_0_4
from pydantic import BaseModel
from yarl import URL

from paperpace.config.settings import HttpSettings
from paperpace.errors import InputError
from paperpace.outputs.connections import listen, renew
from paperpace.outputs.metrics import Exposition
from paperpace.outputs.page.routes import PageRoutes
from paperpace.status import Board, Status


class _Statuses(BaseModel):
    streams: list[Status]


def _application(board: Board) -> web.Application:
    routes, exposition = web.RouteTableDef(), Exposition(board)

    @routes.get("/metrics")
    async def metrics(request: web.Request) -> web.Response:
        headers = {"Content-Type": CONTENT_TYPE_PLAIN_0_0_4}
        return web.Response(body=exposition.scrape(), headers=headers)

    @routes.get("/api/status")
    async def status(request: web.Request) -> web.Response:
        statuses = _Statuses(streams=list(board.statuses.values()))
        return web.json_response(text=statuses.model_dump_json())

    @routes.get("/healthz")
    async def healthy(request: web.Request) -> web.Response:
        return web.Response(text="ok\n")

    @routes.get("/readyz")
    async def ready(request: web.Request) -> web.Response:
        behind = [s for s in board.statuses.values() if not s.is_current]
        text = "".join(f"{status.stream}: {status.condition}\n" for status in behind)
        return web.Response(text=text or "ok\n", status=503 if behind else 200)

    application = web.Application(middlewares=[renew])
    application.add_routes(routes)
    PageRoutes(board).add_to(application)
    return application


@asynccontextmanager
async def serving(settings: HttpSettings, board: Board) -> AsyncIterator[str]:
    """Serve the board, and give the URL that it is served at."""
    runner = web.AppRunner(_application(board), shutdown_timeout=0.25)
    await runner.setup()
    try:
        try:
            listener = await listen(cast(web.Server, runner.server), settings.host, settings.port)
        except (OSError, UnicodeError) as error:
            raise InputError(_cannot_listen(settings, error)) from None
        host, port, *_ = listener.sockets[0].getsockname()
        with closing(listener):
            yield str(URL.build(scheme="http", host=host, port=port))
    finally:
        await runner.cleanup()


def _cannot_listen(settings: HttpSettings, error: Exception) -> str:
    if isinstance(error, OSError) and error.errno == errno.EADDRINUSE:
        return (
            f"port {settings.port} on {settings.host} is in use; "
            "choose another with --port, or --port 0 for any free one"
        )
    return f"cannot listen on {settings.host!r}, port {settings.port}: {error}; check [http]"
