"""A run as one HTML file."""

from paperpace.results import Run
from paperpace.views.html.document import document
from paperpace.views.html.layout import stream_view
from paperpace.views.html.parts import chart_parts, rerun_parts


def report(subject: str, run: Run) -> str:
    parts = chart_parts(run) | rerun_parts(run) if run.summary.scored else {}
    return document(subject, stream_view(subject, run.summary, parts.__getitem__))
