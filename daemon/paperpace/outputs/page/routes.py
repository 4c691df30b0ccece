"""The page's addresses."""

import asyncio
import gzip
import time
import zlib
from collections.abc import AsyncIterator, Mapping
from pathlib import Path
from urllib.parse import urlencode

from aiohttp import web

from paperpace.clock import Clock
from paperpace.files import TITLE_END
from paperpace.outputs.page import content
from paperpace.outputs.page.content import Content
from paperpace.outputs.page.drawings import Drawings
from paperpace.outputs.page.jobs import Job, encoded
from paperpace.processes import Worker
from paperpace.status import Board, Status
from paperpace.stream import Stream
from paperpace.views.html.document import document
from paperpace.views.html.markup import tag
from paperpace.views.html.overview import OverviewQuery

_SCRIPT = Path(__file__).with_name("live.js")
_HEADERS = {"Cache-Control": "no-cache", "X-Content-Type-Options": "nosniff"}


class PageRoutes:
    def __init__(self, board: Board) -> None:
        self._board = board
        self._drawings = {
            job: Drawings(job, board, Worker(background=True), Clock()) for job in Job
        }
        self._turn = asyncio.Lock()
        self._second = 0
        self._overviews: dict[OverviewQuery, Content] = {}

    def add_to(self, application: web.Application) -> None:
        application.cleanup_ctx.append(self._running)
        application.add_routes(
            [
                web.get("/", self._index),
                web.get("/page/status", self._status),
                web.get(f"/page/{{job:{'|'.join(Job)}}}", self._drawing),
            ]
        )

    async def _running(self, _: web.Application) -> AsyncIterator[None]:
        tasks = [asyncio.create_task(drawings.run()) for drawings in self._drawings.values()]
        yield
        for task in tasks:
            task.cancel()
        await asyncio.wait(tasks)

    async def _index(self, request: web.Request) -> web.Response:
        status = self._chosen(request.query)
        if status and status.scored and self._board.data_dir:
            self._drawings[Job.CHARTS].look(status)  # They are drawn while the browser loads.
        title, html, query = await self._content(request.query)
        text = await asyncio.to_thread(
            document,
            title,
            tag("div", html, data_part="status", data_source=f"page/status?{urlencode(query)}"),
            tag("p", id="silence", role="alert"),
            page_script=_SCRIPT,
        )
        code = 404 if not status and any(_stream(request.query)) else 200
        return web.Response(text=text, content_type="text/html", status=code, headers=_HEADERS)

    async def _status(self, request: web.Request) -> web.Response:
        title, html, _ = await self._content(request.query)
        return _parts(request, encoded({"status": html, "title": title + TITLE_END}))

    async def _drawing(self, request: web.Request) -> web.Response:
        drawings, status = (
            self._drawings[Job(request.match_info["job"])],
            self._chosen(request.query),
        )
        if status and status.scored and self._board.data_dir and (body := drawings.look(status)):
            return _parts(request, body)
        return web.Response(status=204)

    async def _content(self, query: Mapping[str, str]) -> Content:
        if status := self._chosen(query):
            return content.stream_content(self._board, status)
        if any(wanted := _stream(query)):
            return content.missing_content(self._board, wanted)
        page = query.get("page", "")
        number = int(page) if page.isdecimal() and len(page) < 9 else 1
        return await self._overview(
            OverviewQuery(query.get("q", ""), query.get("sort", ""), number)
        )

    async def _overview(self, asked: OverviewQuery) -> Content:
        """However many are looking, they take one thread, and share each second's results."""
        async with self._turn:
            if self._second != (second := int(time.monotonic())):
                self._second, self._overviews = second, {}
            if asked not in self._overviews:
                statuses = list(self._board.statuses.values())
                self._overviews[asked] = await asyncio.to_thread(
                    content.overview_content, self._board, statuses, asked
                )
            return self._overviews[asked]

    def _chosen(self, query: Mapping[str, str]) -> Status | None:
        """The one stream that fits. A daemon with only one has no need of an overview."""
        statuses, wanted = self._board.statuses, _stream(query)
        if wanted in statuses:
            return statuses[wanted]
        if not any(wanted) and (len(statuses) > 1 or "q" in query):
            return None
        fitting = content.fitting_streams(statuses, wanted)
        return statuses[fitting[0]] if len(fitting) == 1 else None


def _stream(query: Mapping[str, str]) -> Stream:
    return Stream(*(query.get(field, "") for field in Stream._fields))


def _parts(request: web.Request, gzipped: bytes) -> web.Response:
    version = f'W/"{zlib.crc32(gzipped):x}"'
    headers = _HEADERS | {"ETag": version, "Vary": "Accept-Encoding"}
    if request.headers.get("If-None-Match") == version:
        return web.Response(status=304, headers=headers)
    if "gzip" in request.headers.get("Accept-Encoding", ""):
        body, headers = gzipped, headers | {"Content-Encoding": "gzip"}
    else:
        body = gzip.decompress(gzipped)
    return web.Response(body=body, content_type="application/json", headers=headers)
