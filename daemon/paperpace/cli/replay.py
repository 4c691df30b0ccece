"""`paperpace replay`"""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from paperpace.cli.options import Add, AsJson, Config


def replay(
    files: Annotated[list[Path], Argument(help="Bar files, of any supported kinds.")],
    config: Config = None,
    add: Add = None,
    as_json: AsJson = False,
    report: Annotated[
        Path | None, Option(metavar="OUT.html", help="Also write the conclusion and charts.")
    ] = None,
) -> None:
    """Run the experiment on saved bars. Several files are pieces of one series."""
    from rich.console import Console

    from paperpace.bar_files import read_series
    from paperpace.cli.report_file import check_destination, save
    from paperpace.config.sources import load
    from paperpace.research.replay import replay
    from paperpace.times import format_duration
    from paperpace.views.terminal.scoreboard import scoreboard

    if report:
        check_destination(report, [*files, config])
    settings = load(config, add=add or ())
    series = read_series(files, settings.experiment.warmup_bars)
    run = replay(series, settings)
    title = f"{', '.join(file.name for file in files)}: {format_duration(series.period)} bars"
    if as_json:
        print(run.summary.model_dump_json(indent=2))
    else:
        Console().print(scoreboard(title, run.summary))
    if report:
        from paperpace.views.html.report import report as document

        save(report, document(title, run))
