"""`paperpace export`"""

from collections.abc import Mapping
from pathlib import Path
from typing import Annotated

from typer import Option

from paperpace.cli.journal import All, SetAside, file_for_each, journal_reader
from paperpace.cli.options import Config, DataDir, OfExchange, OfSymbol, OfTimeframe
from paperpace.cli.writing import Force
from paperpace.stream import Stream


def export(
    output: Annotated[
        Path | None,
        Option(
            "--output", "-o", metavar="FILE", help=".csv or .parquet.", show_default="CSV on stdout"
        ),
    ] = None,
    trades: Annotated[
        bool, Option("--trades", metavar="", help="Write the forward trades instead.")
    ] = False,
    config: Config = None,
    data_dir: DataDir = None,
    exchange: OfExchange = None,
    symbol: OfSymbol = None,
    timeframe: OfTimeframe = None,
    every: All = False,
    set_aside: SetAside = 0,
    force: Force = False,
) -> None:
    """Write a stream's stored bars, with each strategy's forecast, position and equity."""
    from paperpace.research.export import TableFile, is_export, is_trades

    reader, chosen = journal_reader(config, data_dir, set_aside), (exchange, symbol, timeframe)
    paths: Mapping[Stream, Path | None]
    if every:
        output = output or Path("trades.csv" if trades else "export.csv")
        paths = file_for_each(reader.at_least_one(*chosen), output, ".csv")
    else:
        paths = {reader.pick(*chosen, hint="--all"): output}
    is_own = is_trades if trades else is_export
    files = {stream: TableFile(path, [config], force, is_own) for stream, path in paths.items()}
    for stream, file in files.items():
        if trades:
            file.write_trades(reader.facts(stream).fills)
        else:
            file.write(reader.run(stream))
