"""`paperpace sweep`"""

import sys
from contextlib import AbstractContextManager
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Exit, Option

from paperpace.cli.convert import Columns, parse_columns
from paperpace.cli.options import Add, Config
from paperpace.cli.saved_bars import Changes, Resampled, Since, Until
from paperpace.cli.writing import Force, ReportFile

if TYPE_CHECKING:
    from paperpace.research.sweep.grid import Grid
    from paperpace.research.sweep.pools import Pool

# Bytes of files times points of the grid. Less is swept about as soon as processes start.
_QUICK = 81 * (2 << 20)


def sweep(
    files: Annotated[list[Path], Argument(help="Bar files, each its own series.")],
    grid: Annotated[
        list[str] | None,
        Option(
            metavar="KEY=A,B",
            help="Values to try for a setting, named as for --set. Repeatable.",
            show_default="81 neighbours of the base settings",
        ),
    ] = None,
    config: Config = None,
    add: Add = None,
    changes: Changes = None,
    since: Since = None,
    until: Until = None,
    timeframe: Resampled = None,
    columns: Columns = None,
    as_json: Annotated[
        bool, Option("--json", metavar="", help="Print every cell's summary as JSON.")
    ] = False,
    report: Annotated[
        Path | None, Option(metavar="OUT.html", help="Also write an HTML report with heat maps.")
    ] = None,
    force: Force = False,
    jobs: Annotated[
        int | None, Option(metavar="N", min=1, max=1024, help="Cores to use.", show_default="all")
    ] = None,
    scheduler: Annotated[
        str | None, Option(metavar="ADDRESS", help="Run on this Dask cluster instead.")
    ] = None,
) -> None:
    """Check whether the answer holds across neighbouring settings, start points and markets."""
    from rich.console import Console

    from paperpace.progress import progress_bar
    from paperpace.research.overrides import load_changed, parse_changes
    from paperpace.research.sources import parse_selection
    from paperpace.research.sweep.grid import Grid, parse_axes
    from paperpace.research.sweep.run import sweep
    from paperpace.views.html.sweep import sweep_report
    from paperpace.views.terminal.sweep import sweep_findings

    page = report and ReportFile(report, [*files, config], force)
    selection = parse_selection(since, until, timeframe, parse_columns(columns))
    # A file's name need not be valid Unicode, but JSON must be.
    sources = {str(file).encode(errors="backslashreplace").decode(): [file] for file in files}
    base = load_changed(config, add or (), parse_changes(changes or ()))
    points = Grid(base, parse_axes(grid or ()))
    with (
        _pool(files, points, jobs, scheduler) as pool,
        progress_bar(f"Sweeping {len(points.points):,} settings") as show,
    ):
        found = sweep(sources, points, pool, selection, show)

    for note in (note for market in found.markets for note in market.notes):
        print(note, file=sys.stderr)
    if found.markets and as_json:
        print(found.model_dump_json(indent=2))
    elif found.markets:
        Console().print(sweep_findings(found))
    for failure in found.failures:
        print("paperpace:", *failure.error.splitlines(), file=sys.stderr)
    if found.markets and page:
        page.save(sweep_report(found))
    raise Exit(min((failure.exit_status for failure in found.failures), default=0))


def _pool(
    files: list[Path], grid: "Grid", jobs: int | None, scheduler: str | None
) -> AbstractContextManager["Pool"]:
    from paperpace.processes import cores
    from paperpace.research.sweep.pools import cluster, processes, threads

    if scheduler:
        return cluster(scheduler)
    size = sum(file.stat().st_size for file in files if file.is_file())
    is_quick = size * len(grid.points) < _QUICK and not grid.runs_users_code
    return (threads if is_quick else processes)(jobs or cores())
