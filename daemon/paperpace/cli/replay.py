"""`paperpace replay`"""

import sys
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from paperpace.cli.convert import Columns, parse_columns
from paperpace.cli.options import Add, AsJson, Config
from paperpace.cli.saved_bars import Changes, Resampled, Since, Until
from paperpace.cli.writing import Force, ReportFile


def replay(
    files: Annotated[list[Path], Argument(help="Bar files, of any supported kinds.")],
    config: Config = None,
    add: Add = None,
    changes: Changes = None,
    since: Since = None,
    until: Until = None,
    timeframe: Resampled = None,
    columns: Columns = None,
    as_json: AsJson = False,
    report: Annotated[
        Path | None, Option(metavar="OUT.html", help="Also write the conclusion and charts.")
    ] = None,
    output: Annotated[
        Path | None,
        Option("--output", "-o", metavar="FILE", help="Also write a row a bar: .csv or .parquet."),
    ] = None,
    force: Force = False,
) -> None:
    """Run the experiment on saved bars. Several files are pieces of one series."""
    from paperpace.bar_files import read_series
    from paperpace.research.overrides import load_changed, parse_changes
    from paperpace.research.replay import replay, summary_of
    from paperpace.research.sources import parse_selection
    from paperpace.times import format_duration

    page, table = report and ReportFile(report, [*files, config], force), None
    if output:
        from paperpace.research.export import TableFile, is_replayed

        table = TableFile(output, [*files, config], force, is_replayed)
    selection = parse_selection(since, until, timeframe, parse_columns(columns))
    plan = load_changed(config, add or (), parse_changes(changes or ()))
    wanted = selection._replace(extras=plan.columns)
    series = read_series(files, plan.experiment.warmup_bars, wanted)
    for note in series.notes:
        print(note, file=sys.stderr)
    run = replay(series, plan) if page or table else None
    summary = run.summary if run else summary_of(series, plan)

    title = f"{', '.join(file.name for file in files)}: {format_duration(series.period)} bars"
    if as_json:
        print(summary.model_dump_json(indent=2))
    else:
        from rich.console import Console

        from paperpace.views.terminal.scoreboard import scoreboard

        Console().print(scoreboard(title, summary))
    if run and table:
        table.write(run)
    if run and page:
        from paperpace.views.html.report import report as document

        page.save(document(title, run))
