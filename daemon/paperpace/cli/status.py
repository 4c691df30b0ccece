"""`paperpace status`"""

from typing import Annotated

import typer

from paperpace.cli.options import AsJson, Config, DataDir, OfExchange, OfSymbol, OfTimeframe
from paperpace.errors import FatalError


def status(
    config: Config = None,
    data_dir: DataDir = None,
    exchange: OfExchange = None,
    symbol: OfSymbol = None,
    timeframe: OfTimeframe = None,
    as_json: AsJson = False,
    check: Annotated[
        bool,
        typer.Option("--check", help="Exit with 1 unless a daemon has every stream current."),
    ] = False,
) -> None:
    """Say whether a daemon is running, and show each stream's state and results."""
    import json

    from rich.console import Console

    from paperpace.config.sources import load
    from paperpace.journal.database import FILE_NAME
    from paperpace.live.survey import survey
    from paperpace.views.terminal.status import show

    settings = load(config, flags={"data_dir": data_dir})
    if check and not (settings.data_dir / FILE_NAME).exists():
        raise FatalError(f"no daemon is running on {settings.data_dir}, which has no journal")
    found = survey(settings, exchange, symbol, timeframe)
    if as_json:
        print(json.dumps(found.as_json(), indent=2))
    else:
        show(found, Console())
    if check and not found.is_current:
        raise typer.Exit(1)
