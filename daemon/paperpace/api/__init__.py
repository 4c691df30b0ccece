"""The commands that work on saved bars and journals, as functions."""

import warnings
from collections.abc import Mapping, Sequence
from datetime import date
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeAlias

from paperpace.api.notebook import Journal, NotebookRun, NotebookSweep
from paperpace.bar_files import Selection, is_frame, read_series
from paperpace.config.settings import Settings
from paperpace.config.sources import load
from paperpace.errors import InputError
from paperpace.journal.reader import Reader
from paperpace.processes import cores
from paperpace.research.overrides import check_reach
from paperpace.research.replay import replay as replay_series
from paperpace.research.sources import DataFrame, Source, parse_selection, read_source
from paperpace.research.sweep.findings import Sweep
from paperpace.research.sweep.grid import Grid
from paperpace.research.sweep.pools import cluster, threads
from paperpace.research.sweep.run import sweep as sweep_sources
from paperpace.results import Run
from paperpace.times import format_duration
from paperpace_strategies.evaluation.summary import Summary

if TYPE_CHECKING:
    import polars as pl

__all__ = ["InputError", "Journal", "Run", "Summary", "Sweep"]
__all__ += ["open_journal", "read_bars", "replay", "sweep"]

File: TypeAlias = str | PathLike[str]
Moment: TypeAlias = str | int | date | None
Tables: TypeAlias = Mapping[str, Mapping[str, Any]] | None

_CONVERSIONS = {
    "polars.LazyFrame": "pass frame.collect()",
    "builtins.list": "read_bars and sweep take several, each as an argument of its own",
}


def read_bars(file: File, *more: File, columns: Mapping[str, str] | None = None) -> "pl.DataFrame":
    """Read pieces of one series, as `paperpace convert` does.

    The columns are `time` (the bar's open, in Unix milliseconds), `open`, `high`, `low`, `close`
    and `volume`, oldest first. Raises `InputError`, naming the file, row and cause.
    """
    import polars as pl

    paths = [_path(piece) for piece in (file, *more)]
    series = read_series(paths, 1, Selection(columns or {}), on_grid=False)
    _warn(series.notes)
    return pl.DataFrame(series.bars)


def replay(
    bars: File | DataFrame,
    *,
    since: Moment = None,
    until: Moment = None,
    timeframe: str | None = None,
    columns: Mapping[str, str] | None = None,
    config: File | None = None,
    add: Sequence[str] = (),
    strategy: Tables = None,
    feature: Tables = None,
    **experiment: Any,
) -> NotebookRun:
    """Run the experiment on a file or a data frame, as `paperpace replay` does.

    `strategy` and `feature` hold tables by name, and other keywords are `[experiment]` settings.
    The result has the `summary`, `frame()` for the results bar by bar, and `report()`.
    """
    plan = _settings(config, add, experiment=experiment, strategy=strategy, feature=feature)
    check_reach(plan, experiment)
    selection = _selection(since, until, timeframe, columns)._replace(extras=plan.columns)
    series = read_source(source := _source(bars), plan.experiment.warmup_bars, selection)
    _warn(series.notes)
    name = source[0].name if isinstance(source, list) else "The data frame"
    subject = f"{name}: {format_duration(series.period)} bars"
    return NotebookRun.of(subject, replay_series(series, plan))


def sweep(
    *markets: File | DataFrame,
    grid: Mapping[str, Any] | None = None,
    scheduler: str | None = None,
    since: Moment = None,
    until: Moment = None,
    timeframe: str | None = None,
    columns: Mapping[str, str] | None = None,
    config: File | None = None,
    add: Sequence[str] = (),
    strategy: Tables = None,
    feature: Tables = None,
    **experiment: Any,
) -> NotebookSweep:
    """Try neighbouring settings and other start points on each market, as `paperpace sweep` does.

    A market that fails is listed in the result's `failures`; if all do, this raises.
    """
    base = _settings(config, add, experiment=experiment, strategy=strategy, feature=feature)
    check_reach(base, experiment)
    points, selection = Grid(base, grid), _selection(since, until, timeframe, columns)
    sources = {
        f"frame {number}" if is_frame(market) else str(market): _source(market)
        for number, market in enumerate(markets, start=1)
    }
    # A process could not see a notebook's own definitions, and they may not expect threads.
    local = threads(1 if points.runs_users_code else cores())
    with cluster(scheduler) if scheduler else local as pool:
        found = sweep_sources(sources, points, pool, selection)
    if not found.markets:
        raise InputError(found.failures[0].error if found.failures else "give a market to sweep")
    _warn([note for market in found.markets for note in market.notes])
    return NotebookSweep(**dict(found))


def open_journal(folder: File | None = None, *, config: File | None = None) -> Journal:
    """Read a daemon's journal, while it runs or after. This changes nothing.

    `folder` is its `data_dir`. Only the plug-ins and functions that `config` names are ever run.
    """
    settings = _settings(config, (), data_dir=None if folder is None else _path(folder))
    return Journal(Reader(settings.data_dir, own=settings))


def _source(bars: Any) -> Source:
    return bars if is_frame(bars) else [_path(bars)]


def _path(file: File) -> Path:
    if not isinstance(file, str | PathLike):
        kind = f"{type(file).__module__.partition('.')[0]}.{type(file).__name__}"
        advice = _CONVERSIONS.get(kind, "replay and sweep also take a pandas or polars DataFrame")
        raise TypeError(f"expected a path, not {kind}; {advice}")
    return Path(file).expanduser()


def _settings(config: File | None, add: Sequence[str], **flags: object) -> Settings:
    names = [add] if isinstance(add, str) else add
    return load(_path(config) if config else None, flags=flags, add=names)


def _selection(
    since: Moment, until: Moment, timeframe: str | None, columns: Mapping[str, str] | None
) -> Selection:
    first, end, period = (None if each is None else str(each) for each in (since, until, timeframe))
    return parse_selection(first, end, period, columns or {})


def _warn(notes: Sequence[str]) -> None:
    for note in notes:
        warnings.warn(note, stacklevel=3)
