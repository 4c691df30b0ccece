"""`paperpace check`"""

from typing import Annotated

import typer

from paperpace.cli.options import Add, Config, DataDir, Exchange, Symbols, Timeframes


def check(
    config: Config = None,
    exchange: Exchange = None,
    symbol: Symbols = None,
    timeframe: Timeframes = None,
    add: Add = None,
    data_dir: DataDir = None,
    notify: Annotated[
        bool, typer.Option("--notify", help="Send a test to each notification URL.")
    ] = False,
) -> None:
    """Try the settings, data folder, exchanges, symbols, broker and notifications, and exit."""
    import asyncio
    import logging

    from paperpace import logs
    from paperpace.clock import Clock
    from paperpace.config.sources import load
    from paperpace.live.check import check

    settings = load(
        config,
        flags={"data_dir": data_dir},
        stream_flags={"exchange": exchange, "symbols": symbol, "timeframes": timeframe},
        add=add or (),
    )
    logs.configure(logging.ERROR)
    findings = asyncio.run(check(settings, Clock(), notify=notify))
    for subject, text, exit_status in findings:
        print(f"{'FAILED' if exit_status else 'ok':<7}{subject}: {text}")
    raise typer.Exit(max(finding.exit_status for finding in findings))
