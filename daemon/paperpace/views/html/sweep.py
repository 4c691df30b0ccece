"""A sweep's findings as one HTML file, with heat maps."""

import itertools
import math
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

from paperpace.research.sweep.findings import Cell, Findings, Market, Sweep
from paperpace.research.sweep.grid import Value
from paperpace.times import format_time
from paperpace.views.charts.figures import heat_map
from paperpace.views.charts.palette import pens
from paperpace.views.html.blocks import grid, headline, named, note, section, table
from paperpace.views.html.document import document
from paperpace.views.html.markup import Html, join, tag
from paperpace.views.terminal.sweep import COLUMNS, KEY, answers_line, grid_line, span, tallies
from paperpace_strategies.evaluation.summary import StrategySummary
from paperpace_strategies.evaluation.verdict import HEADLINES


def sweep_report(sweep: Sweep) -> str:
    count = len(sweep.markets)
    subject = f"Sweep of {sweep.markets[0].name if count == 1 else f'{count} markets'}"
    failures = (note(f"Left out: {failure.error}") for failure in sweep.failures)
    overall = section("All markets", *_tables(sweep.overall), _by_market(sweep.markets))
    return document(
        subject,
        headline(subject, _answer(sweep.overall), _coin(sweep.overall), grid_line(sweep), KEY),
        *failures,
        overall if count > 1 else None,
        *(_market(market, sweep.grid) for market in sweep.markets),
    )


def _answer(findings: Findings) -> str:
    both = tallies(findings).values()
    answers = {answer for tally in both for answer in tally.answers}
    if len(answers) > 1:
        return "The answer changes from run to run"
    return f"{HEADLINES[answers.pop()]}, in every run"


def _coin(findings: Findings) -> str:
    owns = [own for tally in tallies(findings).values() for own in tally.strategies.values()]
    wins, runs = sum(own.beats_coin for own in owns), sum(own.runs for own in owns)
    return f"Of all the strategies' {runs:,} runs, {wins or 'none'} beat the coin."


def _tables(findings: Findings) -> Iterator[Html]:
    for points, tally in tallies(findings).items():
        yield tag("p", answers_line(tally, points))
        pen = pens(tally.strategies)
        rows = [
            [named(name, pen[name]), *(cell(own).replace("\n", ", ") for cell in COLUMNS.values())]
            for name, own in tally.strategies.items()
        ]
        if rows:
            yield table(["strategy", *COLUMNS], rows, text_columns=2)
    for claim in findings.fragile:
        yield tag("p", tag("strong", "Fragile: "), f"{claim}.")


def _by_market(markets: Sequence[Market]) -> Html:
    spreads = [
        {name: own.advantage for name, own in market.across_settings.strategies.items()}
        for market in markets
    ]
    names = list(dict.fromkeys(name for row in spreads for name in row if row[name]))
    if not names:
        return join()
    return heat_map(
        "Advantage by market",
        "The median across settings. Blue is better than frozen, and red is worse.",
        [[s.median if (s := row.get(name)) else math.nan for name in names] for row in spreads],
        rows=[f"{number}. {Path(m.name).name:.28}" for number, m in enumerate(markets, start=1)],
        columns=names,
    )


def _market(market: Market, axes: Mapping[str, list[Value]]) -> Html:
    owns = [pair for tally in tallies(market).values() for pair in tally.strategies.items()]
    spreads = [(name, own.advantage) for name, own in owns if own.advantage]
    reach = max((max(-spread.least, spread.most) for _, spread in spreads), default=None)
    # Maps of like height stand side by side.
    shapes = {name: _axes_that_matter(name, market.cells, axes) for name, _ in spreads}
    names = sorted(shapes, key=lambda name: -len(shapes[name]))
    maps = [_by_setting(name, market.cells, shapes[name], reach) for name in names]
    if market.start_points and names:
        maps.insert(0, _by_start(market, list(shapes), reach))
    return section(market.name, note(span(market)), *_tables(market), grid(*maps))


def _by_start(market: Market, names: list[str], reach: float | None) -> Html:
    starts = market.start_points
    return heat_map(
        "Advantage by start point",
        "At the base settings, all scored on the same bars. Blue is better than frozen.",
        [[_advantage(start.strategies.get(name)) for name in names] for start in starts],
        rows=[format_time(start.first_bar)[:-1].replace("T", " ") for start in starts],
        columns=names,
        reach=reach,
    )


def _by_setting(
    name: str, cells: list[Cell], axes: dict[str, list[Value]], reach: float | None
) -> Html:
    values = {
        tuple(cell.settings[axis] for axis in axes): _advantage(cell.summary.strategies.get(name))
        for cell in cells
    }
    down, across = list(axes)[:-1], list(axes)[-1:]
    rows, columns = (list(itertools.product(*map(axes.__getitem__, s))) for s in (down, across))
    return heat_map(
        f"Advantage of {name} by setting",
        "Only the settings that change it. Blue is better than frozen.",
        [[values[row + column] for column in columns] for row in rows],
        rows=[", ".join(map(str, row)) or name for row in rows],
        columns=[", ".join(map(str, column)) or "any setting" for column in columns],
        reach=reach,
        x_title=", ".join(across),
        y_title=", ".join(down),
    )


def _axes_that_matter(
    name: str, cells: list[Cell], axes: Mapping[str, list[Value]]
) -> dict[str, list[Value]]:
    def matters(axis: str) -> bool:
        seen: dict[tuple[Value, ...], str] = {}
        for cell in cells:
            rest = tuple(value for other, value in cell.settings.items() if other != axis)
            value = repr(_advantage(cell.summary.strategies.get(name)))
            if seen.setdefault(rest, value) != value:
                return True
        return False

    return {axis: values for axis, values in axes.items() if matters(axis)}


def _advantage(run: StrategySummary | None) -> float:
    return run.vs_fixed.advantage if run and run.vs_fixed else math.nan
