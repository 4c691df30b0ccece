"""The data, settings and assumptions behind the results."""

from importlib.metadata import version

import numpy as np

from paperpace.results import Run
from paperpace.status import StreamSummary
from paperpace.times import format_duration
from paperpace.views.html.blocks import facts, format_minute, grid, listed, section
from paperpace.views.html.markup import Html, tag
from paperpace_strategies.evaluation.evidence import FALSE_ALARMS
from paperpace_strategies.plan.strategy import Strategy

_GAPS_LISTED = 3
_ASSUMPTIONS = (
    "Each forecast uses closed bars only, and is scored on the next bar before that is learned.",
    "Positions are held from a bar's open to its close, with the whole account. A trade costs a "
    "flat rate: there is no slippage, funding, borrowing or delay.",
    "A missing bar is never invented. The bars on either side count as neighbours.",
    "The margins cover the average so far, on this one series, against one frozen fit. They say "
    "nothing of future skill or profit.",
    "Long lines are thinned, and keep the highest and lowest point of each stretch. Times are UTC.",
)


def background(run: Run) -> Html:
    strategies = {name: _recipe(strategy) for name, strategy in run.plan.line_up().items()}
    return section(
        "What this rests on",
        grid(facts(_data(run)), facts(_rules(run))),
        facts(strategies),
        tag("ul", *(tag("li", assumption) for assumption in _ASSUMPTIONS), class_="note"),
    )


def _data(run: Run) -> dict[str, str]:
    summary, times = run.summary, run.bars["time"]
    data = {
        "Bars": f"{summary.bars:,} of {format_duration(run.period)}",
        "Span": f"{format_minute(times[0])} to {format_minute(times[-1])} UTC",
        "Scored": f"{summary.scored:,}; {summary.up:,} rose and {summary.flat:,} were flat",
        "Missing": _gaps(run),
    }
    if not isinstance(summary, StreamSummary):
        return data | {"Live": "none: this is a replay"}
    live = max((score.scored for score in summary.live.values()), default=0)
    return data | {
        "Live": f"{live:,} were forecast before they closed, and the rest from history",
        "Revised": f"{summary.revisions:,} were changed by the exchange after they were taken",
    }


def _gaps(run: Run) -> str:
    if not run.summary.gaps:
        return "none"
    times = run.bars["time"]
    missing = np.rint(np.diff(times) / run.period).astype(int) - 1
    gaps = np.flatnonzero(missing > 0)
    longest = gaps[np.argsort(-missing[gaps], kind="stable")[:_GAPS_LISTED]]
    places = listed([f"{missing[i]:,} after {format_minute(times[i])}" for i in longest])
    if len(gaps) <= _GAPS_LISTED:
        return places
    return f"{run.summary.gaps:,} in {len(gaps):,} gaps; the longest are {places}"


def _rules(run: Run) -> dict[str, str]:
    experiment, alpha = run.plan.experiment, run.plan.line_up().alpha
    loss = run.summary.reference_loss
    return {
        "Warm-up": f"{experiment.warmup_bars:,} bars"
        + (f", with a reference loss of {loss:.4f}" if loss else ""),
        "Scaling": experiment.scaling,
        "Trading": f"long from {experiment.long_threshold:g}, short from "
        f"{experiment.short_threshold:g} down, at {experiment.cost_bps:g} bps",
        "Margins": f"{FALSE_ALARMS / alpha:.0f}, with at most a {FALSE_ALARMS:.0%} chance that "
        "any ever misses",
        "Version": f"paperpace {version('paperpace')}",
    }


def _recipe(strategy: Strategy) -> str:
    """Only the settings that bear on it."""
    recipe = strategy.recipe.model_dump()
    settings = recipe["warm_up"] | (recipe["updates"] or {})
    tuning = ", ".join(f"{key}\N{NO-BREAK SPACE}{value}" for key, value in settings.items())
    return f"{recipe['model']} model, {recipe['policy']} policy; {tuning}"
