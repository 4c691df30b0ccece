"""The commands that work on saved bars, as functions."""

from collections.abc import Iterable, Mapping, Sequence
from os import PathLike
from pathlib import Path
from typing import Any, TypeAlias

import polars as pl

from paperpace.bar_files import read_series, series_from_frame
from paperpace.config.settings import Settings
from paperpace.config.sources import load
from paperpace.errors import InputError
from paperpace.research.replay import replay as replay_series
from paperpace.research.sweep.findings import Sweep
from paperpace.research.sweep.grid import Grid, Value
from paperpace.research.sweep.run import Source
from paperpace.research.sweep.run import sweep as sweep_sources
from paperpace.research.sweep.workers import cluster, cores, threads
from paperpace.results import Run
from paperpace_strategies.evaluation.summary import Summary

__all__ = ["InputError", "Run", "Summary", "Sweep", "read_bars", "replay", "sweep"]

File: TypeAlias = str | PathLike[str]

_CONVERSIONS = {
    "pandas.DataFrame": "pass polars.from_pandas(frame.reset_index())",
    "polars.LazyFrame": "pass frame.collect()",
    "builtins.list": "read_bars and sweep take several, each as an argument of its own",
}


def read_bars(file: File, *more: File) -> pl.DataFrame:
    """Read pieces of one series, as `paperpace convert` does.

    The columns are `time` (the bar's open, in Unix milliseconds), `open`, `high`, `low`, `close`
    and `volume`, oldest first. Raises `InputError`, naming the file, row and cause.
    """
    paths = [_path(piece) for piece in (file, *more)]
    return pl.DataFrame(read_series(paths, at_least=1, on_grid=False).bars)


def replay(
    bars: File | pl.DataFrame,
    *,
    config: File | None = None,
    add: Sequence[str] = (),
    strategy: Mapping[str, Mapping[str, Any]] | None = None,
    **experiment: Any,
) -> Run:
    """Run the experiment on a file or a data frame, as `paperpace replay` does.

    Other keywords are `[experiment]` settings, and `strategy` holds `[strategy.NAME]` tables.
    The result has the `summary`, and `frame()` for the results bar by bar.
    """
    settings = _settings(config, add, strategy, experiment)
    at_least = settings.experiment.warmup_bars
    if isinstance(bars, pl.DataFrame):
        return replay_series(series_from_frame(bars, at_least), settings)
    return replay_series(read_series([_path(bars)], at_least), settings)


def sweep(
    *markets: File | pl.DataFrame,
    grid: Mapping[str, Value | Iterable[Value]] | None = None,
    scheduler: str | None = None,
    config: File | None = None,
    add: Sequence[str] = (),
    strategy: Mapping[str, Mapping[str, Any]] | None = None,
    **experiment: Any,
) -> Sweep:
    """Try neighbouring settings and other start points on each market, as `paperpace sweep` does.

    A market that fails is listed in the result's `failures`; if all do, this raises.
    """
    points = Grid(_settings(config, add, strategy, experiment), grid)
    sources: dict[str, Source] = {}
    for number, market in enumerate(markets, start=1):
        if isinstance(market, pl.DataFrame):
            sources[f"frame {number}"] = market
        else:
            sources[str(market)] = _path(market)
    # Processes would run the caller's script again, and could not see a notebook's plug-ins.
    with cluster(scheduler) if scheduler else threads(cores()) as workers:
        found = sweep_sources(sources, points, workers)
    if not found.markets:
        raise InputError(found.failures[0].error if found.failures else "give a market to sweep")
    return found


def _path(file: File) -> Path:
    if not isinstance(file, str | PathLike):
        kind = f"{type(file).__module__.partition('.')[0]}.{type(file).__name__}"
        advice = _CONVERSIONS.get(kind, "replay and sweep also take a polars.DataFrame")
        raise TypeError(f"expected a path, not {kind}; {advice}")
    return Path(file).expanduser()


def _settings(
    config: File | None,
    add: Sequence[str],
    strategy: Mapping[str, Mapping[str, Any]] | None,
    experiment: Mapping[str, Any],
) -> Settings:
    flags = {"experiment": experiment, "strategy": strategy}
    names = [add] if isinstance(add, str) else add
    return load(_path(config) if config else None, flags=flags, add=names)
