"""`paperpace status`"""

from paperpace.cli.journal import journal_reader
from paperpace.cli.options import (
    AsJson,
    Config,
    DataDir,
    OfExchange,
    OfSymbol,
    OfTimeframe,
)


def status(
    config: Config = None,
    data_dir: DataDir = None,
    exchange: OfExchange = None,
    symbol: OfSymbol = None,
    timeframe: OfTimeframe = None,
    as_json: AsJson = False,
) -> None:
    """Show the journal's results: a scoreboard for one stream, or a line for each of several."""
    import json

    from rich.console import Console

    from paperpace.views.terminal.scoreboard import overview, scoreboard

    with journal_reader(config, data_dir) as reader:
        summaries = reader.summaries(exchange, symbol, timeframe)
    if as_json:
        print(json.dumps({"streams": [s.model_dump(mode="json") for s in summaries]}, indent=2))
    elif len(summaries) == 1:
        Console().print(scoreboard(str(summaries[0].stream), summaries[0]))
    else:
        Console().print(overview(summaries) if summaries else "The journal has no bars yet.")
