"""How often the findings hold when the warm-up is moved."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial

from paperpace.research.start_points import start_points
from paperpace.results import Run
from paperpace.views.charts.palette import line_styles
from paperpace.views.html.blocks import named, note, table, with_aside
from paperpace.views.html.layout import Part, Parts
from paperpace.views.html.markup import Html, join, tag
from paperpace.views.wording import FAILED, VERDICTS, Judgement, against, format_minute
from paperpace_strategies.evaluation.start_points import StartPoint
from paperpace_strategies.evaluation.summary import Answer, StrategySummary, Summary
from paperpace_strategies.features.base import columns_in

Judge = Callable[[StrategySummary], Judgement]

MOST_BARS = 600_000
"""A year of minute bars fits. Ten runs on far more would take most of a report's time."""


def start_parts(run: Run, threads: int | None = None) -> Parts:
    if run.summary.answer is Answer.SUSPECT:
        return _untried("a result that is too good to be true would be so from any start")
    if not run.runnable:
        return _untried("it uses a plug-in or a function that your settings do not name")
    first = slice(MOST_BARS)
    shortened = replace(run, bars=run.bars[first], columns=columns_in(run.columns, first))
    if not (points := start_points(shortened, threads)):
        return _untried("there are too few bars yet")
    return {
        Part.AGREEMENT: _agreement(run.summary, points),
        Part.STARTS: _by_strategy(run.summary, points),
    }


def _untried(reason: str) -> Parts:
    return {Part.AGREEMENT: None, Part.STARTS: note(f"Other starts were not tried: {reason}.")}


def _skill(strategy: StrategySummary) -> Judgement:
    return FAILED if strategy.error else against("a coin", strategy.vs_coin)


def _updating(strategy: StrategySummary) -> Judgement:
    return FAILED if strategy.error else VERDICTS[strategy.verdict]


def _agreement(summary: Summary, points: Sequence[StartPoint]) -> Html:
    """It counts the starts in which the headline's own claim holds."""
    winners = [
        {name for name in summary.asked if _skill(point.strategies[name]).tone == "good"}
        for point in points
    ]
    held = sum(summary.winner in names if summary.winner else not names for names in winners)
    claim = f"{summary.winner or 'nothing'} beat a coin in {held}"
    doubt = "warn" if held < len(points) else None
    part = f" on the first {MOST_BARS:,} bars" * (summary.bars > MOST_BARS)
    return tag("span", f"Run again from {len(points)} starts{part}, {claim}.", class_=doubt)


def _by_strategy(summary: Summary, points: Sequence[StartPoint]) -> Html:
    styles, rows = line_styles(summary.asked), []
    for name, here in summary.asked.items():
        cell = partial(_cell, here, [point.strategies[name] for point in points])
        rows.append([named(name, styles[name]), cell(_skill), cell(_updating) if here.twin else ""])
    first, last = (format_minute(points[end].first_bar) for end in (0, -1))
    scored = max(strategy.scored for strategy in points[0].strategies.values())
    return join(
        note(
            f"Every model depends on the bars that its warm-up happened to get. Here it is done "
            f"{len(points)} times, starting from {first} to {last}, and all are scored on the same "
            f"{scored:,} of the {summary.scored:,} bars. A finding that changes with the start is "
            "luck, or else needs every bar to hold. Each square is one start."
        ),
        table(["Strategy", "Against a coin", "Against its frozen twin"], rows, text_columns=3),
    )


def _cell(here: StrategySummary, others: Sequence[StrategySummary], judge: Judge) -> Html:
    found, elsewhere = judge(here), [judge(other) for other in others]
    squares = (tag("span", class_=f"square {tone}", title=text) for text, tone in elsewhere)
    rest = [f"{j.text} in {elsewhere.count(j)}" for j in dict.fromkeys(elsewhere) if j != found]
    tally = f"{found.text} in {elsewhere.count(found)} of {len(others)}"
    return with_aside(join(*squares), "; ".join([tally, *rest]))
