"""`paperpace reset`"""

from paperpace.cli.journal import journal_reader
from paperpace.cli.options import Config, DataDir, OfExchange, OfSymbol, OfTimeframe
from paperpace.errors import InputError


def reset(
    config: Config = None,
    data_dir: DataDir = None,
    exchange: OfExchange = None,
    symbol: OfSymbol = None,
    timeframe: OfTimeframe = None,
) -> None:
    """Set one stream's record aside, so that its next start begins anew. Nothing is deleted."""
    from paperpace.journal.writer import set_aside

    reader = journal_reader(config, data_dir)
    stream = reader.pick(exchange, symbol, timeframe)
    if reader.daemon_is_running():
        raise InputError(f"a daemon is running on {reader.folder}; stop it, then reset {stream}")
    number = set_aside(reader.folder, stream)
    print(f"{stream} will begin anew. With --set-aside {number}, commands read its old record.")
