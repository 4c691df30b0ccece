"""A sweep's findings as tables for people."""

from collections.abc import Callable, Iterator

from rich.console import Group, RenderableType
from rich.table import Table
from rich.text import Text

from paperpace.research.sweep.findings import Findings, Market, Spread, StrategyTally, Sweep, Tally
from paperpace.times import format_time
from paperpace_strategies.evaluation.verdict import HEADLINES

KEY = (
    "A strategy counts once for each setting that can affect it. Advantage is how much lower its "
    "log loss is than its frozen twin's, and turnover is per 1,000 bars; both run from least to "
    "most. The frozen fit is a matter of luck, so trust only what holds across start points. "
    "Picking the best cell would fit the past."
)
COLUMNS: dict[str, Callable[[StrategyTally], str]] = {
    "verdicts": lambda own: "\n".join(
        [f"{count} {verdict}" for verdict, count in own.verdicts.items()]
        + ([f"({own.failed} failed)"] if own.failed else [])
    ),
    "beats coin": lambda own: f"{own.beats_coin} of {own.runs}",
    "advantage": lambda own: _range(own.advantage, "+.4f"),
    "turnover": lambda own: _range(own.turnover_per_1000, ".0f"),
}


def findings_table(sweep: Sweep) -> Group:
    parts: list[RenderableType] = []
    for market in sweep.markets:
        parts += _section(f"{market.name}: {span(market)}", market)
    if len(sweep.markets) > 1:
        parts += _section(f"All {len(sweep.markets)} markets", sweep.overall)
    return Group(*parts, Text(f"{grid_line(sweep)} {KEY}", style="dim"))


def span(market: Market) -> str:
    summary = market.cells[0].summary
    first, last = (format_time(time or 0)[:10] for time in (summary.first_bar, summary.last_bar))
    flags = "".join(f", {flag}" for flag in summary.flags)
    return f"{summary.bars:,} bars of {market.timeframe}, {first} to {last}{flags}"


def grid_line(sweep: Sweep) -> str:
    axes = (f"{name} {', '.join(map(str, values))}" for name, values in sweep.grid.items())
    return f"The grid: {'; '.join(axes)}."


def answers_line(tally: Tally, points: str) -> str:
    if not tally.runs:
        return f"There are too few bars for {points}."
    counts = (f"{HEADLINES[answer].lower()} ({count})" for answer, count in tally.answers.items())
    return f"Across {tally.runs} {points}: {', '.join(counts)}."


def tallies(findings: Findings) -> dict[str, Tally]:
    return {"settings": findings.across_settings, "start points": findings.across_start_points}


def _section(title: str, findings: Findings) -> Iterator[RenderableType]:
    yield Text(title, style="bold underline")
    for points, tally in tallies(findings).items():
        yield Text(answers_line(tally, points), style="bold")
        if tally.runs:
            yield _table(tally)
    for claim in findings.fragile:
        yield Text(f"Fragile: {claim}.", style="yellow")
    yield ""


def _table(tally: Tally) -> Table:
    table = Table(box=None, pad_edge=False)
    table.add_column("strategy", style="bold", overflow="fold")
    for heading in COLUMNS:
        table.add_column(
            heading, justify="left" if heading == "verdicts" else "right", overflow="fold"
        )
    for name, own in tally.strategies.items():
        table.add_row(name, *(cell(own) for cell in COLUMNS.values()))
    return table


def _range(spread: Spread | None, spec: str) -> str:
    return "-" if spread is None else f"{spread.least:{spec}} to {spread.most:{spec}}"
