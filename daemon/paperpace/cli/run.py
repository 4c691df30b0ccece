"""`paperpace run`"""

from functools import partial
from typing import Annotated

from typer import Option

from paperpace.cli.options import Add, Config, DataDir, Exchange, Port, Symbols, Timeframes


def run(
    config: Config = None,
    exchange: Exchange = None,
    symbol: Symbols = None,
    timeframe: Timeframes = None,
    history: Annotated[
        str | None, Option(metavar="SPAN", help="Also score this much of the past, as in 90d.")
    ] = None,
    add: Add = None,
    port: Port = None,
    data_dir: DataDir = None,
) -> None:
    """Run the experiment on an exchange's bars as they close. SIGHUP reloads the settings."""
    from paperpace.live import process

    process.exit_on_signals()
    process.give_back_large_blocks()
    hangups = process.Hangups()

    from paperpace import logs
    from paperpace.clock import Clock
    from paperpace.config.sources import load
    from paperpace.live.service import Reloads, serve
    from paperpace.status import Board

    read = partial(
        load,
        config,
        flags={"history": history, "data_dir": data_dir, "http": {"port": port}},
        stream_flags={"exchange": exchange, "symbols": symbol, "timeframes": timeframe},
        add=add or (),
    )
    settings = read()
    logs.configure(queued=True)
    process.run_until_signalled(serve(settings, Board(), Clock(), Reloads(hangups, read)))
