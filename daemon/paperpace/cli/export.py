"""`paperpace export`"""

from pathlib import Path
from typing import Annotated

from typer import Option

from paperpace.cli.options import Config, DataDir, OfExchange, OfSymbol, OfTimeframe, journal_reader
from paperpace.cli.writing import Force


def export(
    output: Annotated[
        Path | None,
        Option(
            "--output", "-o", metavar="FILE", help=".csv or .parquet.", show_default="CSV on stdout"
        ),
    ] = None,
    config: Config = None,
    data_dir: DataDir = None,
    exchange: OfExchange = None,
    symbol: OfSymbol = None,
    timeframe: OfTimeframe = None,
    force: Force = False,
) -> None:
    """Write a stream's stored bars, with each strategy's forecast, position and equity."""
    from paperpace.research.export import TableFile

    with journal_reader(config, data_dir) as reader:
        table = TableFile(output, [config], force)
        table.write(reader.run(reader.pick(exchange, symbol, timeframe)))
