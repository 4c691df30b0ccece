"""The places in the page that `live.js` keeps fresh."""

from collections.abc import Mapping
from enum import StrEnum, auto
from urllib.parse import urlencode

from paperpace.stream import Stream
from paperpace.views.html.blocks import note, section
from paperpace.views.html.markup import Html, tag
from paperpace.views.html.starts import TITLE


class Part(StrEnum):
    STATUS = auto()
    CHARTS = auto()
    STARTS = auto()


WAITING = {
    Part.CHARTS: tag("section", note("Drawing the charts…")),
    Part.STARTS: section(
        TITLE, note("Training again from ten starts. A slow model takes a while…")
    ),
}


def slot(part: Part, query: Mapping[str, str], content: Html) -> Html:
    """Addresses are relative, so that the page works under a proxy's prefix."""
    return tag("div", content, data_source=f"page/{part}?{urlencode(query)}")


def waiting_slot(part: Part, stream: Stream) -> Html:
    return slot(part, stream._asdict(), WAITING[part])
