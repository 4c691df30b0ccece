"""What the page holds for each address."""

import re
from collections.abc import Iterable, Mapping
from difflib import get_close_matches
from typing import NamedTuple
from urllib.parse import urlencode

from paperpace.outputs.page.jobs import Job
from paperpace.status import Board, Status
from paperpace.stream import Stream
from paperpace.views import health
from paperpace.views.html.blocks import badge, captioned, headline, note, notice
from paperpace.views.html.layout import Part, stream_view
from paperpace.views.html.markup import Html, join, tag
from paperpace.views.html.overview import OverviewQuery, overview, stream_link

_MADE_UP = "This is the demo. Its prices are made up, so nothing here is about a real market."
_SUGGESTIONS = 10
_WAITING = {
    Part.WEIGHTS: captioned("Weights over time", "Training again. A slow model takes a while…"),
    Part.EQUITY: note("Drawing the charts…"),
    Part.STARTS: note("Training again from ten starts. A slow model takes a while…"),
}


class Content(NamedTuple):
    title: str
    html: Html
    query: Mapping[str, object]
    """Asks for the same thing again, even when the daemon has other streams by then."""


def stream_content(board: Board, status: Status) -> Content:
    stream, label = status.stream, health.LABELS[status.condition]
    explanation = health.explanation(status)
    trouble = [notice(explanation, label.tone)] if explanation else []

    def slot(part: Part) -> Html:
        job = next(job for job in Job if part in job.parts)
        source = f"page/{job}?{urlencode(stream._asdict())}" if board.data_dir else None
        inline = "span" if part is Part.AGREEMENT else "div"
        return tag(inline, _WAITING.get(part), data_part=part, data_source=source)

    view = stream_view(join(tag("b", str(stream)), " ", badge(*label)), status, slot)
    return Content(str(stream), _framed(board, trouble, view), stream._asdict())


def overview_content(board: Board, statuses: list[Status], asked: OverviewQuery) -> Content:
    outages = [notice(text, "warn") for text in health.outages(statuses).values()]
    html = _framed(board, outages, overview(statuses, asked))
    return Content("All streams", html, asked._asdict())


def missing_content(board: Board, wanted: Stream) -> Content:
    fitting = fitting_streams(board.statuses, wanted)
    by_name = {_plain(stream.symbol): stream.symbol for stream in board.statuses}
    symbols = {by_name[name] for name in get_close_matches(_plain(wanted.symbol), by_name)}
    near = (fitting or [s for s in board.statuses if s.symbol in symbols])[:_SUGGESTIONS]
    title = "Which stream?" if fitting else "No such stream"
    detail = "Several fit this address." if fitting else "It is not in this daemon's settings."
    links = tag("ul", *(tag("li", stream_link(stream)) for stream in near))
    view = join(headline(str(wanted), title, detail, "Did you mean:" * bool(near)), links)
    return Content(title, _framed(board, [], view), wanted._asdict())


def fitting_streams(streams: Iterable[Stream], wanted: Stream) -> list[Stream]:
    """Those that match the fields given, whatever their case and punctuation.

    A symbol may lack its settlement currency, unless a stream has just that symbol.
    """
    exchange, symbol, timeframe = map(_plain, wanted)
    streams = [
        s for s in streams if exchange in ("", s.exchange) and timeframe in ("", s.timeframe)
    ]
    exact = [s for s in streams if symbol in ("", _plain(s.symbol))]
    return exact or [s for s in streams if symbol == _plain(s.symbol.partition(":")[0])]


def _plain(name: str) -> str:
    return re.sub(r"\W", "", name.casefold())


def _framed(board: Board, trouble: list[Html], view: Html) -> Html:
    """Addresses are relative, so that the page works under a proxy's prefix."""
    if board.journal_error:
        trouble = [*trouble, notice(f"The journal is failing: {board.journal_error}", "bad")]
    if board.broker_connected is False:
        trouble = [*trouble, notice("The MQTT broker is not connected.", "warn")]
    links = tag(
        "nav",
        tag("a", "paperpace", href="./"),
        tag("a", "All streams", href="./") if len(board.statuses) > 1 else None,
        tag("a", "JSON", href="api/status"),
        tag("a", "Metrics", href="metrics"),
    )
    made_up = notice(_MADE_UP, "info") if board.made_up else None
    return join(links, tag("div", *trouble, class_="alerts", role="status"), made_up, view)
