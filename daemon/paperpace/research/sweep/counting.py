"""From a sweep's cells and start points to its findings."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import TypeAlias

from paperpace.bar_files import Series
from paperpace.research.sweep.findings import (
    Findings,
    MarketFindings,
    Start,
    SweepCell,
    fragile_across,
    fragile_in_market,
    trusted,
    usual,
    usual_in_market,
)
from paperpace.research.sweep.grid import Grid, GridPoint
from paperpace.research.sweep.tally import AfterCosts, RunSet, Survival, Tally
from paperpace.research.sweep.tasks import identity
from paperpace.times import format_duration
from paperpace_strategies.evaluation.summary import Answer, StrategySummary

_Placed: TypeAlias = tuple[SweepCell, GridPoint]


def of_market(
    name: str, series: Series, grid: Grid, cells: list[SweepCell], starts: list[Start]
) -> MarketFindings:
    placed = list(zip(cells, grid.points, strict=True))
    tallies = Tally.of(_settings(placed)), Tally.of(_starts(starts))
    answer = usual_in_market(*tallies)
    return MarketFindings(
        name=name,
        timeframe=format_duration(series.period),
        notes=list(series.notes),
        usual_answer=answer,
        across_settings=tallies[0],
        across_start_points=tallies[1],
        fragile=[] if answer is Answer.SUSPECT else fragile_in_market(*tallies),
        after_costs=_after_costs(placed, tallies[1], suspect=answer is Answer.SUSPECT),
        cells=cells,
        start_points=starts,
    )


def overall(markets: Sequence[MarketFindings], grid: Grid) -> Findings:
    settings = (_settings(zip(market.cells, grid.points, strict=True)) for market in markets)
    return Findings(
        usual_answer=usual((market.usual_answer, 1) for market in trusted(markets) or markets),
        across_settings=Tally.of(RunSet.pooled(settings)),
        across_start_points=Tally.of(RunSet.pooled(_starts(m.start_points) for m in markets)),
        fragile=fragile_across(trusted(markets)),
    )


def _settings(cells: Iterable[_Placed]) -> RunSet:
    """A result that 27 cells share, because their settings cannot affect it, is one result."""
    answers, distinct = [], defaultdict[str, dict[str, StrategySummary]](dict)
    for cell, point in cells:
        answers.append(cell.summary.answer)
        for name in point.line_up:
            distinct[name][identity(point.line_up, name)] = cell.summary.strategies[name]
    return RunSet(answers, {name: list(runs.values()) for name, runs in distinct.items()})


def _starts(starts: list[Start]) -> RunSet:
    return RunSet.pooled(
        RunSet([start.answer], {name: [run] for name, run in start.strategies.items()})
        for start in starts
    )


def _after_costs(cells: Iterable[_Placed], starts: Tally, *, suspect: bool) -> list[AfterCosts]:
    by_cost = defaultdict[float, list[_Placed]](list)
    for cell, point in cells:
        by_cost[cell.summary.cost_bps].append((cell, point))
    return [
        AfterCosts(
            **dict(own),
            strategy=name,
            cost_bps=cost,
            survival=Survival.of(own, starts.strategies.get(name), suspect=suspect),
        )
        for cost in sorted(by_cost)
        for name, own in Tally.of(_settings(by_cost[cost])).asked.items()
    ]
