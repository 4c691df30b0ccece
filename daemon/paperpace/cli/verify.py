"""`paperpace verify`"""

from paperpace.cli.journal import SetAside, journal_reader
from paperpace.cli.options import Config, DataDir, OfExchange, OfSymbol, OfTimeframe
from paperpace.errors import FatalError, InputError


def verify(
    config: Config = None,
    data_dir: DataDir = None,
    exchange: OfExchange = None,
    symbol: OfSymbol = None,
    timeframe: OfTimeframe = None,
    set_aside: SetAside = 0,
) -> None:
    """Recompute the journal's results from its bars, and compare them with the record."""
    from paperpace.research.verify import difference, unchecked
    from paperpace.views.wording import printable

    reader = journal_reader(config, data_dir, set_aside)
    reader.database.check_integrity()
    streams, failures, lacking = reader.streams(exchange, symbol, timeframe), 0, set[str]()
    for stream in streams:
        run = reader.run(stream)
        found, skipped = difference(run), unchecked(run)
        agreement = f"{len(run.bars):,} bars give the recorded results"
        agreement += f", taking the forecasts of {', '.join(skipped)} on trust" * bool(skipped)
        print(f"{stream}: {printable(found or agreement)}")
        failures, lacking = failures + bool(found), lacking | {*skipped}
        del run  # Or the next stream's bars would be read beside these.
    if failures:
        raise FatalError(f"{failures} of {len(streams)} streams differ from their record")
    if lacking:
        raise InputError(
            f"your settings do not name the code of {', '.join(sorted(lacking))}, so it was not "
            "run; give the daemon's --config, with the arguments and feature functions that it "
            "last ran"
        )
    if not streams:
        print("The journal has no bars yet.")
