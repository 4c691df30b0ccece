"""`paperpace report`"""

from pathlib import Path
from typing import Annotated

from typer import Option

from paperpace.cli.options import Config, DataDir, OfExchange, OfSymbol, OfTimeframe, journal_reader


def report(
    output: Annotated[
        Path, Option("--output", "-o", "--report", metavar="OUT.html", help="The file to write.")
    ] = Path("report.html"),
    config: Config = None,
    data_dir: DataDir = None,
    exchange: OfExchange = None,
    symbol: OfSymbol = None,
    timeframe: OfTimeframe = None,
) -> None:
    """Write a stream's conclusion and charts from the journal, as one HTML file."""
    from paperpace.cli.report_file import check_destination, save
    from paperpace.views.html.report import report

    with journal_reader(config, data_dir) as reader:
        check_destination(output, [reader.database.path, config])
        stream = reader.pick(exchange, symbol, timeframe)
        run = reader.run(stream)
    save(output, report(str(stream), run))
