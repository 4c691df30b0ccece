"""A run as one HTML file."""

from paperpace.results import Run
from paperpace.views.html.conclusion import conclusion
from paperpace.views.html.details import views
from paperpace.views.html.document import document
from paperpace.views.html.robustness import robustness
from paperpace.views.html.scoreboard import scoreboard


def report(subject: str, run: Run) -> str:
    starts = robustness(run)
    return document(
        subject,
        conclusion(subject, run.summary, starts.finding),
        scoreboard(run.summary),
        views(run, starts.section),
    )
