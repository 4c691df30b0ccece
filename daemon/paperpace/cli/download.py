"""`paperpace download`"""

import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Option

from paperpace.cli.options import Config, Exchange
from paperpace.cli.writing import Force
from paperpace.errors import InputError
from paperpace.progress import progress_bar
from paperpace.research.moments import parse_moment

if TYPE_CHECKING:
    from paperpace.bar_files import Series
    from paperpace.config.settings import Settings


def download(
    output: Annotated[
        Path,
        Option("--output", "-o", metavar="FILE", help="CSV to write or add to; gzipped if .gz."),
    ],
    exchange: Exchange = None,
    symbol: Annotated[
        list[str] | None, Option(metavar="S", help="A ccxt symbol.", show_default="ETH/USDT:USDT")
    ] = None,
    timeframe: Annotated[
        list[str] | None, Option(metavar="T", help="From 1s to 1w.", show_default="15m")
    ] = None,
    since: Annotated[
        str | None,
        Option(
            metavar="WHEN", help="A UTC date or time, or a span such as 90d.", show_default="1y"
        ),
    ] = None,
    until: Annotated[
        str | None, Option(metavar="WHEN", help="Only bars that open before.", show_default="now")
    ] = None,
    config: Config = None,
    force: Force = False,
) -> None:
    """Save an exchange's closed bars as plain CSV. Run it again to resume, or to add newer bars."""
    import asyncio

    from paperpace import logs
    from paperpace.config.sources import load

    start, end = parse_moment("--since", since), parse_moment("--until", until)
    settings = load(
        config, stream_flags={"exchange": exchange, "symbols": symbol, "timeframes": timeframe}
    )
    if (count := len(settings.each_stream())) > 1:
        raise InputError(
            f"a file holds one stream, but {count} are named; "
            "give one each of --exchange, --symbol and --timeframe"
        )
    logs.configure()
    series = asyncio.run(_download(settings, output, start, end, force))
    print(f"{output}: {series.described()}", file=sys.stderr)


async def _download(
    settings: "Settings", output: Path, since: int | None, until: int | None, force: bool
) -> "Series":
    from paperpace.clock import Clock
    from paperpace.exchange.opening import exchanges_for
    from paperpace.research.download import Download

    (stream,), clock = settings.each_stream(), Clock()
    async with exchanges_for(settings, clock) as exchanges:
        with progress_bar(str(stream)) as show:
            job = Download(exchanges[stream.exchange], stream, output, clock, show)
            return await job.run(since, until, force=force)
