"""`paperpace verify`"""

from paperpace.cli.journal import SetAside, journal_reader
from paperpace.cli.options import Config, DataDir, OfExchange, OfSymbol, OfTimeframe
from paperpace.errors import FatalError


def verify(
    config: Config = None,
    data_dir: DataDir = None,
    exchange: OfExchange = None,
    symbol: OfSymbol = None,
    timeframe: OfTimeframe = None,
    set_aside: SetAside = 0,
) -> None:
    """Recompute the journal's results from its bars, and compare them with the record."""
    from paperpace.research.verify import difference
    from paperpace.views.wording import printable

    reader = journal_reader(config, data_dir, set_aside)
    reader.database.check_integrity()
    streams, failures = reader.streams(exchange, symbol, timeframe), 0
    for stream in streams:
        run = reader.run(stream)
        found = difference(run)
        failures += bool(found)
        print(f"{stream}:", printable(found or f"{len(run.bars):,} bars give the recorded results"))
    if failures:
        raise FatalError(f"{failures} of {len(streams)} streams differ from their record")
    if not streams:
        print("The journal has no bars yet.")
