"""The page's addresses."""

import asyncio
import gzip
import time
import zlib
from collections.abc import AsyncIterator, Mapping
from pathlib import Path

from aiohttp import web

from paperpace.clock import Clock
from paperpace.outputs.page.gallery import Gallery
from paperpace.outputs.page.painter import Painter
from paperpace.outputs.page.slots import WAITING, Part, slot
from paperpace.status import Board, Status
from paperpace.stream import Stream
from paperpace.views.html import status as status_views
from paperpace.views.html.blocks import headline, notice
from paperpace.views.html.document import POLICY, STATIC, frame, plotly_js
from paperpace.views.html.markup import Html, join, tag

_POLICY = f"{POLICY}; script-src 'self'; connect-src 'self'; form-action 'self'"
_HEADERS = {"Cache-Control": "no-cache", "X-Content-Type-Options": "nosniff"}
_NO_BROKER = "The MQTT broker is not connected."
_SCRIPTS = {
    "plotly.js": plotly_js,
    "charts.js": lambda: STATIC / "charts.js",
    "live.js": lambda: Path(__file__).with_name("live.js"),
}


class Page:
    def __init__(self, board: Board) -> None:
        self._board = board
        self._galleries = {part: Gallery(part, board, Painter(), Clock()) for part in WAITING}
        self._turn = asyncio.Lock()
        self._second = 0
        self._overviews: dict[tuple[str, int], Html] = {}

    def add_to(self, application: web.Application) -> None:
        application.cleanup_ctx.append(self._running)
        application.add_routes(
            [
                web.get("/", self._index),
                web.get(f"/page/{Part.STATUS}", self._status),
                web.get(f"/page/{{part:{'|'.join(self._galleries)}}}", self._drawing),
                web.get("/page/{name}", _script),
            ]
        )

    async def _running(self, _: web.Application) -> AsyncIterator[None]:
        tasks = [asyncio.create_task(gallery.run()) for gallery in self._galleries.values()]
        yield
        for task in tasks:
            task.cancel()
        await asyncio.wait(tasks)

    async def _index(self, request: web.Request) -> web.Response:
        query, status = request.query, self._chosen(request.query)
        slots = [slot(Part.STATUS, query, await self._status_view(query))]
        if status:
            waiting = WAITING[Part.CHARTS] if status.scored else Html()
            slots.append(slot(Part.CHARTS, status.stream._asdict(), waiting))
        many = len(self._board.statuses) > 1
        text = await asyncio.to_thread(
            frame,
            str(status.stream) if status else "All streams",
            _POLICY,
            tag("p", id="gone", role="alert"),
            tag(
                "nav",
                tag("a", tag("b", "paperpace"), href="./"),
                tag("a", "All streams", href="./") if many and query else None,
                tag("a", "JSON", href="api/status"),
                tag("a", "Metrics", href="metrics"),
            ),
            tag("main", *slots),
            *(
                tag("script", src=f"page/{n}", defer="")
                for n in _SCRIPTS
                if status or n == "live.js"
            ),
        )
        missing = not status and _names_a_stream(query)
        return web.Response(
            text=text, content_type="text/html", status=404 if missing else 200, headers=_HEADERS
        )

    async def _status(self, request: web.Request) -> web.Response:
        view = await self._status_view(request.query)
        return _fragment(request, gzip.compress(view.encode(errors="replace"), 1, mtime=0))

    async def _drawing(self, request: web.Request) -> web.Response:
        part, status = Part(request.match_info["part"]), self._chosen(request.query)
        if not (status and status.scored and self._board.data_dir):
            return _fragment(request, gzip.compress(b"", mtime=0))
        drawing = self._galleries[part].look(status)
        return _fragment(request, drawing) if drawing else web.Response(status=204)

    async def _status_view(self, query: Mapping[str, str]) -> Html:
        trouble = notice(_NO_BROKER, "warn") if self._board.broker_connected is False else None
        if status := self._chosen(query):
            return join(trouble, status_views.one_stream(status))
        if _names_a_stream(query):
            name = str(_stream(query))
            return headline(name, "No such stream", "It is not in this daemon's settings.")
        page = query.get("page", "")
        number = int(page) if page.isdecimal() and len(page) < 9 else 1
        return join(trouble, await self._overview(query.get("q", ""), number))

    async def _overview(self, words: str, page: int) -> Html:
        """However many are looking, they take one thread, and share each second's results."""
        async with self._turn:
            if self._second != (second := int(time.monotonic())):
                self._second, self._overviews = second, {}
            if (words, page) not in self._overviews:
                statuses = list(self._board.statuses.values())
                view = await asyncio.to_thread(status_views.overview, statuses, words, page)
                self._overviews[words, page] = view
            return self._overviews[words, page]

    def _chosen(self, query: Mapping[str, str]) -> Status | None:
        """A daemon with one stream has no need of an overview."""
        statuses = self._board.statuses
        if len(statuses) == 1 and not _names_a_stream(query):
            return next(iter(statuses.values()))
        return statuses.get(_stream(query))


def _names_a_stream(query: Mapping[str, str]) -> bool:
    return any(_stream(query))


def _stream(query: Mapping[str, str]) -> Stream:
    return Stream(*(query.get(field, "") for field in Stream._fields))


async def _script(request: web.Request) -> web.FileResponse:
    if not (find := _SCRIPTS.get(request.match_info["name"])):
        raise web.HTTPNotFound
    headers = _HEADERS | {"Content-Type": "text/javascript; charset=utf-8"}
    return web.FileResponse(await asyncio.to_thread(find), headers=headers)


def _fragment(request: web.Request, gzipped: bytes) -> web.Response:
    version = f'W/"{zlib.crc32(gzipped):x}"'
    headers = _HEADERS | {"ETag": version, "Vary": "Accept-Encoding"}
    if request.headers.get("If-None-Match") == version:
        return web.Response(status=304, headers=headers)
    if "gzip" in request.headers.get("Accept-Encoding", ""):
        body, headers = gzipped, headers | {"Content-Encoding": "gzip"}
    else:
        body = gzip.decompress(gzipped)
    return web.Response(body=body, content_type="text/html", charset="utf-8", headers=headers)
