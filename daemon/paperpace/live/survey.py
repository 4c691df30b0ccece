"""What `paperpace status` finds: from the daemon if one is running, and else from its journal."""

from http.client import HTTPException
from urllib.request import ProxyHandler, build_opener

from pydantic import BaseModel

from paperpace.config.settings import Settings
from paperpace.journal.reader import Reader, matching
from paperpace.live.last_start import LastStart
from paperpace.status import Status, StreamSummary
from paperpace.stream import Stream
from paperpace.views.terminal.status import Survey

_TIMEOUT_SECONDS = 5


class _Reply(BaseModel):
    streams: list[Status]


def survey(settings: Settings, *filters: str | None) -> Survey:
    """The `filters` are an exchange, a symbol and a timeframe."""
    reader = Reader(settings.data_dir, own=settings)
    running, start = reader.daemon_is_running(), LastStart.among(reader.notes())
    statuses = _ask(start.url) if running and start else {}
    stored = reader.streams()
    # The daemon's streams may have come from flags, which this command is not given.
    if "streams" in settings.model_fields_set:
        current = [*statuses, *settings.each_stream()]
    else:
        current = [*statuses] or (start.streams if start else stored)
    found: dict[Stream, StreamSummary | None] = {
        stream: statuses.get(stream) or (reader.summary(stream) if stream in stored else None)
        for stream in matching([*dict.fromkeys([*current, *stored])], *filters)
    }
    url = start.url if start and statuses else None
    removed = set(stored) - set(current)
    return Survey(settings.data_dir, running, url, [*statuses.values()], found, removed)


def _ask(url: str | None) -> dict[Stream, Status]:
    try:
        with build_opener(ProxyHandler({})).open(f"{url}/api/status", None, _TIMEOUT_SECONDS) as r:
            return {
                status.stream: status for status in _Reply.model_validate_json(r.read()).streams
            }
    except (OSError, HTTPException, ValueError):
        return {}
