"""The parts of a stream's view that need every bar."""

from paperpace.results import Run
from paperpace.views.charts import breakdowns, timelines
from paperpace.views.charts.digest import Digest
from paperpace.views.html.background import background
from paperpace.views.html.blocks import grid
from paperpace.views.html.layout import Part, Parts
from paperpace.views.html.recent import recent_returns, recent_trades
from paperpace.views.html.starts import start_parts

RERUN_PARTS = (Part.WEIGHTS, Part.AGREEMENT, Part.STARTS)


def chart_parts(run: Run) -> Parts:
    """Those that follow from the stored forecasts. The run must have a scored bar."""
    digest, fills = Digest(run), run.facts.fills
    return {
        Part.EQUITY: grid(*(timelines.equity(digest, after_costs=paid) for paid in (True, False))),
        Part.PRICES: timelines.prices(digest, fills),
        Part.RECENT_RETURNS: recent_returns(digest),
        Part.TRADES: recent_trades(digest, fills),
        Part.SKILL: grid(
            timelines.saved(digest, "vs_coin", "Against a coin", "a coin"),
            timelines.recent_loss(digest),
        ),
        Part.UPDATING: timelines.saved(digest, "vs_fixed", "Against the frozen twin", "its twin"),
        Part.BEHAVIOUR: grid(
            timelines.drift(digest), timelines.turnover(digest), breakdowns.calibration(digest)
        ),
        Part.PHASES: breakdowns.by_phase(digest),
        Part.BACKGROUND: background(run, len(digest.rows)),
    }


def rerun_parts(run: Run, threads: int | None = None) -> Parts:
    """Those for which strategies learn again, which may be slow and may run the user's code."""
    return {Part.WEIGHTS: timelines.weights(run)} | start_parts(run, threads)
