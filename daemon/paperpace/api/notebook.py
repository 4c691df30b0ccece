"""Results that Jupyter shows as their reports, and a journal to take them from."""

from dataclasses import dataclass, field, fields
from typing import Self

from paperpace.journal.reader import Reader
from paperpace.research.sweep.findings import Sweep
from paperpace.results import Run
from paperpace.status import StreamSummary
from paperpace.views.html.markup import tag
from paperpace.views.html.report import report
from paperpace.views.html.sweep import sweep_report


@dataclass(frozen=True, repr=False)
class NotebookRun(Run):
    subject: str = field(kw_only=True)

    @classmethod
    def of(cls, subject: str, run: Run) -> Self:
        return cls(**{each.name: getattr(run, each.name) for each in fields(run)}, subject=subject)

    def report(self) -> str:
        """The HTML that `--report` writes. It runs the ten start points first."""
        return report(self.subject, self)

    def _repr_html_(self) -> str:
        return _framed(self.report())


class NotebookSweep(Sweep):
    def report(self) -> str:
        """The HTML that `--report` writes."""
        return sweep_report(self)

    def _repr_html_(self) -> str:
        return _framed(self.report())


class Journal:
    """Each call sees the journal as the daemon's latest commit left it."""

    def __init__(self, reader: Reader) -> None:
        self._reader = reader

    def __repr__(self) -> str:
        return f"<Journal of {', '.join(map(str, self._reader.streams())) or 'no streams'}>"

    def summaries(self) -> list[StreamSummary]:
        """One for each stream, with its `exchange`, `symbol` and `timeframe`."""
        return self._reader.summaries()

    def run(
        self, symbol: str | None = None, timeframe: str | None = None, exchange: str | None = None
    ) -> NotebookRun:
        """The one stream that matches what is given."""
        stream = self._reader.pick(exchange, symbol, timeframe)
        return NotebookRun.of(str(stream), self._reader.run(stream))


def _framed(document: str) -> str:
    """A frame keeps the report's style and scripts apart from the notebook's."""
    size = "width: 100%; height: 48rem; border: 0"
    return str(tag("iframe", srcdoc=document, sandbox="allow-scripts", title="Report", style=size))
