"""The data, settings and assumptions behind the results."""

import numpy as np

from paperpace.results import Run
from paperpace.status import StreamSummary
from paperpace.times import format_duration
from paperpace.views.charts.rows import LAST_BARS
from paperpace.views.html.blocks import facts, grid
from paperpace.views.html.markup import Html, join, tag
from paperpace.views.wording import format_minute
from paperpace_strategies.evaluation.conclusion import listed
from paperpace_strategies.evaluation.evidence import FALSE_ALARMS
from paperpace_strategies.plan.strategy import Strategy

_GAPS_LISTED = 3
_ASSUMPTIONS = (
    "Each forecast uses closed bars only, and is scored on the next bar before that is learned.",
    "Under “Does it pay?”, a position changes at a bar's open for a flat cost, with no slippage, "
    "funding, borrowing or delay.",
    "The margins cover the average so far, on this one series. They say nothing of the future.",
    "A chart names a bar by the time that it opened, in UTC, and gives the totals at its close. "
    "Where many bars are missing, it is shaded.",
)


def background(run: Run, charted_bars: int) -> Html:
    line_up = run.plan.line_up()
    return join(
        grid(facts(_data(run)), facts(_method(run, line_up.alpha, charted_bars))),
        facts({name: _recipe(strategy) for name, strategy in line_up.items()}),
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
    if isinstance(summary, StreamSummary):
        data["Revised"] = (
            f"{summary.revisions:,} were changed by the exchange after they were taken"
        )
    return data


def _gaps(run: Run) -> str:
    if not run.summary.gaps:
        return "none"
    times = run.bars["time"]
    steps = np.diff(times)
    gaps = np.flatnonzero(steps > 1.5 * run.period)
    longest = gaps[np.argsort(-steps[gaps], kind="stable")[:_GAPS_LISTED]]
    places = listed(
        [f"{round(steps[i] / run.period) - 1:,} after {format_minute(times[i])}" for i in longest]
    )
    if len(gaps) <= _GAPS_LISTED:
        return places
    return f"{run.summary.gaps:,} in {len(gaps):,} gaps; the longest are {places}"


def _method(run: Run, alpha: float, charted_bars: int) -> dict[str, str]:
    experiment, loss = run.plan.experiment, run.summary.reference_loss
    some = f"{charted_bars:,} of the bars, and among them all of the last {LAST_BARS:,}"
    return {
        "Warm-up": f"{experiment.warmup_bars:,} bars"
        + (f", with a reference loss of {loss:.4f}" if loss else ""),
        "Scaling": experiment.scaling,
        "Margins": f"{FALSE_ALARMS / alpha:.0f}, with at most a {FALSE_ALARMS:.0%} chance that "
        "any ever misses",
        "Charts": "show every bar" if charted_bars == run.summary.scored else f"show {some}",
        "Version": f"paperpace {run.summary.settings['version']}",
    }


def _recipe(strategy: Strategy) -> str:
    """Only the settings that bear on it. A plug-in's arguments could be secrets."""
    recipe, rule = strategy.recipe, strategy.rule
    settings = recipe.warm_up | (recipe.updates or {})
    tuning = [f"{key}\N{NO-BREAK SPACE}{v}" for key, v in settings.items() if key != "arguments"]
    features = listed(strategy.settings.features) if strategy.settings.features else None
    trading = "trades only when the expected move pays the costs"
    if rule.name == "threshold":
        trading = f"long from {rule.long_threshold:g} up, short from {rule.short_threshold:g} down"
    parts = [
        f"{recipe.model} model, {recipe.policy} policy",
        features and f"features {features}",
        ", ".join(tuning),
        trading if strategy.asked else "joined as a frozen twin",
    ]
    return "; ".join(filter(None, parts))
