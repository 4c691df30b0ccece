"""`paperpace report`"""

from pathlib import Path
from typing import Annotated

from typer import Option

from paperpace.cli.options import Config, DataDir, OfExchange, OfSymbol, OfTimeframe, journal_reader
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
    force: Force = False,
) -> None:
    """Write a stream's conclusion and charts from the journal, as one HTML file."""
    from paperpace.views.html.report import report

    with journal_reader(config, data_dir) as reader:
        page = ReportFile(output, [config], force)
        stream = reader.pick(exchange, symbol, timeframe)
        run = reader.run(stream)
    page.save(report(str(stream), run))
