"""How often the verdicts hold when the warm-up is moved."""

from collections import Counter
from collections.abc import Sequence

from paperpace.views.charts.palette import pens
from paperpace.views.html.blocks import badge, format_minute, named, note, section, table
from paperpace.views.html.conclusion import VERDICTS, finding, verdict_badge
from paperpace.views.html.markup import Html, join, tag
from paperpace_strategies.evaluation.start_points import StartPoint
from paperpace_strategies.evaluation.summary import StrategySummary, Summary
from paperpace_strategies.evaluation.verdict import HEADLINES

TITLE = "Is it the luck of the start?"


def starts(summary: Summary, points: Sequence[StartPoint]) -> Html:
    rows = [
        [named(name, pen), *_cells(summary.strategies[name], name, points)]
        for name, pen in pens(summary.strategies).items()
        if summary.strategies[name].twin
    ]
    headings = ["Strategy", "Verdict here", "Holds in", "Start by start", "All verdicts"]
    answers = Counter(HEADLINES[point.answer] for point in points).most_common()
    first, last = (format_minute(points[end].first_bar) for end in (0, -1))
    scored = max(strategy.scored for strategy in points[0].strategies.values())
    return section(
        TITLE,
        note(
            "The frozen fit depends on the bars that the warm-up happened to get. Here it is done "
            f"{len(points)} times, starting from {first} to {last}, and all are scored on the last "
            f"{scored:,} of the {summary.scored:,} bars. A verdict that changes with the start "
            "says more about that fit than about the market, or else needs every bar to hold."
        ),
        table(headings, rows, text_columns=len(headings)) if rows else None,
        tag("p", "The conclusions: ", "; ".join(f"“{a}” from {n}" for a, n in answers), "."),
    )


def no_starts(reason: str) -> Html:
    return section(TITLE, note(f"It cannot be tried from other starts: {reason}."))


def agreement(summary: Summary, points: Sequence[StartPoint]) -> Html:
    """A finding to go with the conclusion."""
    same = sum(point.answer is summary.answer for point in points)
    strategies = summary.strategies.items()
    held = {name: _holds(s, name, points) for name, s in strategies if s.twin and not s.error}
    weakest = min(held, key=held.__getitem__, default="")
    shaky = bool(weakest) and held[weakest] < len(points)
    return finding(
        badge(
            f"{same} of {len(points)} starts", "warn" if shaky or same < len(points) else "plain"
        ),
        f"With the warm-up moved to {len(points)} different starts, {same} gave this answer.",
        f" The least steady verdict, {weakest}'s, held in {held[weakest]}." if shaky else "",
    )


def _holds(here: StrategySummary, name: str, points: Sequence[StartPoint]) -> int:
    results = (point.strategies[name] for point in points)
    return sum(result.verdict is here.verdict and not result.error for result in results)


def _cells(here: StrategySummary, name: str, points: Sequence[StartPoint]) -> list[str]:
    results = [point.strategies[name] for point in points]
    words = ["failed" if r.error else r.verdict.replace("_", " ") for r in results]
    marks = (
        tag(
            "span",
            class_=f"mark {'warn' if result.error else VERDICTS[result.verdict][0]}",
            title=f"From {format_minute(point.first_bar)}: {word}",
        )
        for point, result, word in zip(points, results, words, strict=True)
    )
    holds = _holds(here, name, points)
    tally = ", ".join(f"{count} {word}" for word, count in Counter(words).most_common())
    return [verdict_badge(here.verdict), f"{holds} of {len(points)}", join(*marks), tally]
