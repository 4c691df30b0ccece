"""Running a sweep: each market's tasks go to the workers, and their results are counted."""

from collections import deque
from collections.abc import Callable, Iterator, Mapping
from concurrent.futures import Future, wait
from functools import partial
from typing import Any, TypeVar

from paperpace.bar_files import Selection, Series
from paperpace.errors import FatalError, InputError
from paperpace.progress import ShowProgress, no_progress
from paperpace.research.sources import Source, read_source
from paperpace.research.sweep import counting
from paperpace.research.sweep.findings import Failure, MarketFindings, Sweep, SweepCell
from paperpace.research.sweep.grid import Grid
from paperpace.research.sweep.pools import Pool
from paperpace.research.sweep.tasks import as_replayed, run_start, run_task, split, summary_at
from paperpace_strategies.evaluation.start_points import offsets

T = TypeVar("T")

_EVERYTHING = Selection()


def sweep(
    sources: Mapping[str, Source],
    grid: Grid,
    pool: Pool,
    selection: Selection = _EVERYTHING,
    show: ShowProgress = no_progress,
) -> Sweep:
    """Sweep each market. Whatever befalls one, the others' results stand."""
    done: list[float] = []

    def advance(part_of_market: float) -> None:
        done.append(part_of_market)
        show(sum(done), len(sources))

    def start(name: str) -> _MarketRun:
        wanted = selection._replace(extras=grid.columns)
        series = read_source(sources[name], grid.warmup_bars, wanted)
        later = series.for_experiment(name, Selection(since=selection.since), warm_up=0)
        early = min(len(series.bars) - len(later.bars), grid.warmup_bars)
        return _MarketRun(name, series, early, grid, pool, advance)

    def results() -> Iterator[MarketFindings | Failure]:
        running = deque[_MarketRun]()
        for name in sources:
            if isinstance(started := _guarded(name, partial(start, name)), Failure):
                advance(1)
                yield started
            else:
                running.append(started)
            # One market ahead keeps the workers busy, and no more than two in memory.
            if len(running) > 1:
                yield _guarded(running[0].name, running.popleft().finish)
        yield from (_guarded(last.name, last.finish) for last in running)

    found = {result.name: result for result in results()}
    markets = [one for name in sources if isinstance(one := found[name], MarketFindings)]
    failures = [one for name in sources if isinstance(one := found[name], Failure)]
    overall = counting.overall(markets, grid)
    return Sweep(grid=grid.axes, markets=markets, failures=failures, overall=overall)


class _MarketRun:
    """Making one submits its tasks."""

    def __init__(
        self,
        name: str,
        series: Series,
        early: int,
        grid: Grid,
        pool: Pool,
        advance: Callable[[float], None],
    ) -> None:
        self.name, self._series, self._early, self._grid = name, series, early, grid
        sent, base = pool.send(series), grid.base
        count = len(as_replayed(series, early, base).bars)
        firsts = offsets(count, series.period, base.experiment.warmup_bars)
        self._tasks = [pool.submit(run_task, sent, early, t) for t in split(grid.points, pool.size)]
        self._starts = [pool.submit(run_start, sent, early, base, n, firsts[-1]) for n in firsts]
        futures: list[Future[Any]] = [*self._tasks, *self._starts]
        for future in futures:
            future.add_done_callback(lambda _: advance(1 / len(futures)))

    def finish(self) -> MarketFindings:
        outcomes = {key: outcome for task in self._tasks for key, outcome in _result(task).items()}
        cells = []
        for point in self._grid.points:
            summary = summary_at(
                point, as_replayed(self._series, self._early, point.plan), outcomes
            )
            cells.append(SweepCell(settings=point.settings, summary=summary))
        starts = [_result(start) for start in self._starts]
        return counting.of_market(self.name, self._series, self._grid, cells, starts)


def _result(task: Future[T]) -> T:
    # polars' signal handler restarts a wait that has no timeout, which would put off Ctrl-C.
    while not task.done():
        wait([task], timeout=0.2)
    return task.result()


def _guarded(name: str, work: Callable[[], T]) -> T | Failure:
    try:
        return work()
    except InputError as error:
        cause, status = str(error), error.exit_status
    except Exception as error:
        kind = "" if isinstance(error, FatalError) else f"{type(error).__name__}: "
        cause, status = f"{name}: its sweep failed: {kind}{error}", FatalError.exit_status
    cause = cause.encode(errors="backslashreplace").decode()
    return Failure(name=name, error=cause, exit_status=status)
