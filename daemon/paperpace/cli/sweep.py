"""`paperpace sweep`"""

import sys
from contextlib import AbstractContextManager
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Exit, Option

from paperpace.cli.options import Add, Config

if TYPE_CHECKING:
    from paperpace.research.sweep.grid import Grid
    from paperpace.research.sweep.workers import Workers

# Bytes of files times points of the grid. Less is swept about as soon as processes start.
_QUICK = 81 * (2 << 20)


def sweep(
    files: Annotated[list[Path], Argument(help="Bar files, each its own series.")],
    grid: Annotated[
        list[str] | None,
        Option(
            metavar="NAME=A,B",
            help="Values to try for an experiment setting. Repeatable.",
            show_default="81 neighbours of the base settings",
        ),
    ] = None,
    config: Config = None,
    add: Add = None,
    as_json: Annotated[
        bool, Option("--json", metavar="", help="Print every cell's summary as JSON.")
    ] = False,
    report: Annotated[
        Path | None, Option(metavar="FILE", help="Also write an HTML report with heat maps.")
    ] = None,
    jobs: Annotated[
        int | None, Option(metavar="N", min=1, max=1024, help="Cores to use.", show_default="all")
    ] = None,
    scheduler: Annotated[
        str | None, Option(metavar="ADDRESS", help="Run on this Dask cluster instead.")
    ] = None,
) -> None:
    """Check whether the answer holds across neighbouring settings, start points and markets."""
    from rich.console import Console
    from rich.progress import Progress

    from paperpace.cli.report_file import check_destination, save
    from paperpace.config.sources import load
    from paperpace.research.sweep.grid import Grid, parse_axes
    from paperpace.research.sweep.run import sweep
    from paperpace.views.html.sweep import sweep_report
    from paperpace.views.terminal.sweep import findings_table

    if report:
        check_destination(report, [*files, config])
    points = Grid(load(config, add=add or ()), parse_axes(grid or ()))
    # A file's name need not be valid Unicode, but JSON must be.
    sources = {str(file).encode(errors="backslashreplace").decode(): file for file in files}
    stderr = Console(stderr=True)
    with (
        _workers(files, points, jobs, scheduler) as workers,
        Progress(console=stderr, transient=True, disable=not stderr.is_terminal) as progress,
    ):
        task = progress.add_task(f"Sweeping {len(points.points):,} settings", total=len(sources))
        found = sweep(sources, points, workers, lambda part: progress.advance(task, part))

    if found.markets and as_json:
        print(found.model_dump_json(indent=2))
    elif found.markets:
        Console().print(findings_table(found))
    for failure in found.failures:
        print("paperpace:", *failure.error.splitlines(), file=sys.stderr)
    if found.markets and report:
        save(report, sweep_report(found))
    raise Exit(min((failure.exit_status for failure in found.failures), default=0))


def _workers(
    files: list[Path], grid: "Grid", jobs: int | None, scheduler: str | None
) -> AbstractContextManager["Workers"]:
    from paperpace.research.sweep.workers import cluster, cores, processes, threads

    if scheduler:
        return cluster(scheduler)
    size = sum(file.stat().st_size for file in files if file.is_file())
    models = {strategy.settings.model for strategy in grid.base.line_up().values()}
    is_quick = models == {"logistic"} and size * len(grid.points) < _QUICK
    return (threads if is_quick else processes)(jobs or cores())
