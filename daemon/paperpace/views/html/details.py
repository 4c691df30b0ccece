"""All that follows the scoreboard, on the page and in a report alike."""

from paperpace.results import Run
from paperpace.views.charts.by_phase import by_phase
from paperpace.views.charts.digest import Digest
from paperpace.views.charts.timelines import conduct, evidence, money
from paperpace.views.html.background import background
from paperpace.views.html.markup import Html, join


def views(run: Run, starts: Html) -> Html:
    """`starts` is the section on start points, which may take far longer to work out."""
    summary = run.summary
    if not any(strategy.scored for strategy in summary.strategies.values()):
        return background(run)
    digest = Digest(run)
    return join(
        *evidence(digest, summary),
        conduct(digest),
        money(digest, summary),
        *by_phase(digest),
        starts,
        background(run),
    )
