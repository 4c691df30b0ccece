"""`paperpace status` for people: whether a daemon is running, and a line for each stream."""

from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

from rich.console import Console
from rich.table import Table
from rich.text import Text

from paperpace.status import Status, StreamSummary
from paperpace.stream import Stream
from paperpace.views.health import LABELS, Label, explanation, headline, outages
from paperpace.views.strategies import best_memory, leader
from paperpace.views.terminal.scoreboard import scoreboard
from paperpace.views.terminal.tables import STYLES, text
from paperpace.views.wording import percent
from paperpace_strategies.evaluation.conclusion import span_of
from paperpace_strategies.evaluation.summary import Answer

_ANY_WIDTH = 1000


class Survey(NamedTuple):
    folder: Path
    running: bool
    url: str | None
    """Where the daemon answered, if it did."""
    statuses: list[Status]
    """All that it answered with."""
    streams: dict[Stream, StreamSummary | None]
    """Those chosen. Each has its status, or else what the journal holds, if it has bars."""
    removed: set[Stream]
    """In the journal, and no longer in the settings."""

    @property
    def is_current(self) -> bool:
        """Whether a daemon is running every configured stream, and has their latest bars."""
        found = [own for stream, own in self.streams.items() if stream not in self.removed]
        return bool(found) and all(isinstance(own, Status) and own.is_current for own in found)

    def as_json(self) -> dict[str, Any]:
        streams = [
            (found.model_dump(mode="json") if found else stream._asdict() | {"bars": 0})
            | {"removed": stream in self.removed}
            for stream, found in self.streams.items()
        ]
        return {"running": self.running, "streams": streams}


def show(survey: Survey, console: Console) -> None:
    console.print(_daemon(survey), soft_wrap=True)
    if listed := [stream for stream in survey.streams if stream not in survey.removed]:
        table = _table(survey, listed)
        # A row that is wider than the terminal stays one line.
        table.width = console.measure(table, options=console.options.update_width(_ANY_WIDTH))[1]
        console.print("", table, crop=False)
    for note in _notes(survey):
        console.print(note, soft_wrap=True)
    chosen = [survey.streams[stream] for stream in listed or survey.streams]
    if len(chosen) == 1 and (only := chosen[0]) and only.bars >= only.warmup_bars:
        console.print("", scoreboard(str(only.stream), only))


def _daemon(survey: Survey) -> Text:
    if not survey.running:
        return text(f"No daemon is running. This is the journal in {survey.folder}/.", "bold red")
    if not survey.url:
        return text(
            f"A daemon holds the journal in {survey.folder}/, but does not answer.", "bold red"
        )
    return text(f"A daemon is running at {survey.url}/. {headline(survey.statuses)}.", "bold")


def _table(survey: Survey, streams: list[Stream]) -> Table:
    table = Table("stream", "state", "winner", "pace", "forward", box=None, pad_edge=False)
    for stream in streams:
        found = survey.streams[stream]
        label = _label(survey, found)
        results = _results(found) if found and found.scored else ()
        table.add_row(text(str(stream)), text(label.text, STYLES.get(label.tone, "")), *results)
    return table


def _label(survey: Survey, found: StreamSummary | None) -> Label:
    if isinstance(found, Status):
        return LABELS[found.condition]
    if survey.running and not survey.url:
        return Label("unknown", "bad")
    return Label("stopped" if found else "not started", "bad")


def _results(summary: StreamSummary) -> tuple[Text, Text, Text]:
    """The forward return is the winner's, or else that of the strategy with most skill."""
    name, memory = leader(summary) or next(iter(summary.live)), best_memory(summary)
    return (
        text("too good" if summary.answer is Answer.SUSPECT else summary.winner or "none"),
        text(span_of(memory, summary.period) if memory else "-"),
        text(f"{percent(summary.live[name].net_log_return)} {name}"),
    )


def _notes(survey: Survey) -> Iterator[Text]:
    statuses = [status for status in survey.statuses if status.stream in survey.streams]
    yield from (text(outage, STYLES["warn"]) for outage in outages(statuses).values())
    alike = defaultdict(list)
    for status in statuses:
        if not status.error_kind and (why := explanation(status)):
            alike[why, LABELS[status.condition].tone].append(status.stream)
    for (why, tone), streams in alike.items():
        subject = streams[0] if len(streams) == 1 else f"{len(streams):,} streams"
        yield text(f"{subject}: {why}", STYLES.get(tone, ""))
    if removed := [str(stream) for stream in survey.streams if stream in survey.removed]:
        yield text(
            f"Removed from the settings, and kept in the journal: {', '.join(removed)}", "dim"
        )
