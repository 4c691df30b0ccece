"""`paperpace report`"""

from pathlib import Path
from typing import Annotated

from typer import Option

from paperpace.cli.journal import All, SetAside, file_for_each, journal_reader
from paperpace.cli.options import Config, DataDir, OfExchange, OfSymbol, OfTimeframe
from paperpace.cli.writing import Force, ReportFile


def report(
    output: Annotated[
        Path, Option("--output", "-o", "--report", metavar="OUT.html", help="The file to write.")
    ] = Path("report.html"),
    config: Config = None,
    data_dir: DataDir = None,
    exchange: OfExchange = None,
    symbol: OfSymbol = None,
    timeframe: OfTimeframe = None,
    every: All = False,
    set_aside: SetAside = 0,
    force: Force = False,
) -> None:
    """Write a stream's conclusion and charts from the journal, as one HTML file."""
    from paperpace.views.html.report import report

    reader, chosen = journal_reader(config, data_dir, set_aside), (exchange, symbol, timeframe)
    if every:
        paths = file_for_each(reader.at_least_one(*chosen), output, ".html")
    else:
        paths = {reader.pick(*chosen, hint="--all"): output}
    files = {stream: ReportFile(path, [config], force) for stream, path in paths.items()}
    for stream, file in files.items():
        file.save(report(str(stream), reader.run(stream)))
