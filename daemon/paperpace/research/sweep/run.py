"""Running a sweep: each market's tasks go to the workers, and their results are counted."""

from collections import defaultdict, deque
from collections.abc import Callable, Iterator, Mapping
from concurrent.futures import BrokenExecutor, Future, wait
from pathlib import Path
from typing import Any, NamedTuple, TypeAlias, TypeVar

import polars as pl

from paperpace.bar_files import Series, read_series, series_from_frame
from paperpace.errors import FatalError
from paperpace.research.sweep.findings import (
    Cell,
    Failure,
    Findings,
    Market,
    Runs,
    Start,
    Sweep,
    Tally,
    fragile_across,
    fragile_in_market,
)
from paperpace.research.sweep.grid import Grid
from paperpace.research.sweep.shares import Outcome, deal, summary_at, work
from paperpace.research.sweep.workers import Workers
from paperpace.times import format_duration
from paperpace_strategies.evaluation.start_points import offsets, start_point
from paperpace_strategies.evaluation.summary import StrategySummary
from paperpace_strategies.plan.line_up import Plan
from paperpace_strategies.plan.recipe import Recipe
from paperpace_strategies.trading.rules import Rule

T = TypeVar("T")
Source: TypeAlias = Path | pl.DataFrame


class _Started(NamedTuple):
    name: str
    series: Series
    shares: list[Future[dict[str, Outcome]]]
    starts: list[Future[Start]]


def sweep(
    sources: Mapping[str, Source],
    grid: Grid,
    workers: Workers,
    advance: Callable[[float], object] = lambda _: None,
) -> Sweep:
    """Sweep each market. `advance` is told of progress, as fractions of a market."""
    results = dict(_results(sources, grid, workers, advance))
    markets = [found for name in sources if isinstance(found := results[name], Market)]
    failures = [found for name in sources if isinstance(found := results[name], Failure)]
    overall = Findings(
        across_settings=Tally.of(Runs.pooled(_across_settings(m.cells, grid) for m in markets)),
        across_start_points=Tally.of(Runs.pooled(_across_starts(m.start_points) for m in markets)),
        fragile=fragile_across(markets),
    )
    return Sweep(grid=grid.axes, markets=markets, failures=failures, overall=overall)


def _results(
    sources: Mapping[str, Source], grid: Grid, workers: Workers, advance: Callable[[float], object]
) -> Iterator[tuple[str, Market | Failure]]:
    waiting, running, retried = deque(sources), deque[_Started](), set[str]()
    while waiting or running:
        # One market ahead keeps the workers busy, and no more than two in memory.
        start_another = waiting and len(running) < (1 if retried else 2)
        name = waiting.popleft() if start_another else running[0].name
        try:
            if start_another:
                running.append(_start(name, sources[name], grid, workers, advance))
            else:
                yield name, _finish(running.popleft(), grid)
        except Exception as error:  # Whatever befalls one market, the others' results stand.
            # A dying process fails every market under way. Alone, each shows if it was the cause.
            if isinstance(error, BrokenExecutor) and name not in retried:
                retried.add(name)
                waiting.append(name)
            else:
                advance(1 if start_another else 0)
                yield name, _failure(name, error)


def _start(
    name: str, source: Source, grid: Grid, workers: Workers, advance: Callable[[float], object]
) -> _Started:
    if isinstance(source, Path):
        series = read_series([source], grid.warmup_bars)
    else:
        series = series_from_frame(source, grid.warmup_bars)
    sent, submit = workers.send(series), workers.submit
    shares = [submit(work, sent, share) for share in deal(grid.points, workers.hands)]
    begins = offsets(len(series.bars), series.period, grid.base.experiment.warmup_bars)
    starts = [submit(_start_point, sent, grid.base, begin, begins[-1]) for begin in begins]
    tasks: list[Future[Any]] = [*shares, *starts]
    for task in tasks:
        task.add_done_callback(lambda _: advance(1 / len(tasks)))
    return _Started(name, series, shares, starts)


def _start_point(series: Series, plan: Plan, offset: int, last_offset: int) -> Start:
    point = start_point(series.bars, plan, series.period, offset, last_offset)
    return Start(first_bar=point.first_bar, answer=point.answer, strategies=point.strategies)


def _finish(started: _Started, grid: Grid) -> Market:
    outcomes = {recipe: done for share in started.shares for recipe, done in _result(share).items()}
    cells = [
        Cell(settings=point.settings, summary=summary_at(point, started.series, outcomes))
        for point in grid.points
    ]
    starts = [_result(start) for start in started.starts]
    tallies = Tally.of(_across_settings(cells, grid)), Tally.of(_across_starts(starts))
    return Market(
        name=started.name,
        timeframe=format_duration(started.series.period),
        across_settings=tallies[0],
        across_start_points=tallies[1],
        fragile=fragile_in_market(*tallies),
        cells=cells,
        start_points=starts,
    )


def _result(task: Future[T]) -> T:
    # polars' signal handler restarts a wait that has no timeout, which would put off Ctrl-C.
    while not task.done():
        wait([task], timeout=0.2)
    return task.result()


def _across_settings(cells: list[Cell], grid: Grid) -> Runs:
    """A result that 27 cells share, because their settings cannot affect it, is one result."""
    distinct = defaultdict[str, dict[tuple[Recipe, Rule], StrategySummary]](dict)
    for cell, point in zip(cells, grid.points, strict=True):
        for name, strategy in cell.summary.strategies.items():
            distinct[name][point.line_up[name].recipe, point.line_up[name].rule] = strategy
    answers = [cell.summary.answer for cell in cells]
    return Runs(answers, {name: list(runs.values()) for name, runs in distinct.items()})


def _across_starts(starts: list[Start]) -> Runs:
    return Runs.pooled(
        Runs([start.answer], {name: [run] for name, run in start.strategies.items()})
        for start in starts
    )


def _failure(name: str, error: Exception) -> Failure:
    if not isinstance(error, FatalError):
        error = FatalError(f"{name}: its sweep failed: {type(error).__name__}: {error}")
    cause = str(error).encode(errors="backslashreplace").decode()
    return Failure(name=name, error=cause, exit_status=error.exit_status)
