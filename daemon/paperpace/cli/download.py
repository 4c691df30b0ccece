"""`paperpace download`"""

import sys
from datetime import UTC, datetime
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Option

from paperpace.cli.options import Config, Exchange
from paperpace.errors import InputError
from paperpace.times import SECOND, parse_duration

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
) -> None:
    """Save an exchange's closed bars as plain CSV. Run it again to resume, or to add newer bars."""
    import asyncio

    from paperpace import logs
    from paperpace.config.sources import load

    start, end = _moment("--since", since), _moment("--until", until)
    settings = load(
        config, stream_flags={"exchange": exchange, "symbols": symbol, "timeframes": timeframe}
    )
    if (count := len(settings.each_stream())) > 1:
        raise InputError(
            f"a file holds one stream, but {count} are named; "
            "give one each of --exchange, --symbol and --timeframe"
        )
    logs.configure()
    series = asyncio.run(_with_progress(settings, output, start, end))
    print(f"{output}: {series.described()}", file=sys.stderr)


async def _with_progress(
    settings: "Settings", output: Path, since: int | None, until: int | None
) -> "Series":
    from rich.console import Console
    from rich.markup import escape
    from rich.progress import Progress

    from paperpace.clock import Clock
    from paperpace.exchange.opening import exchanges_for
    from paperpace.research.download import Download

    (stream,), clock, stderr = settings.each_stream(), Clock(), Console(stderr=True)
    async with exchanges_for(settings, clock) as exchanges:
        with Progress(console=stderr, transient=True, disable=not stderr.is_terminal) as progress:
            task = progress.add_task(escape(str(stream)), total=None)

            def show(done: int, total: int) -> None:
                progress.update(task, completed=done, total=total)

            job = Download(exchanges[stream.exchange], stream, output, clock, show)
            return await job.run(since, until)


def _moment(flag: str, text: str | None) -> int | None:
    """Unix milliseconds, or a negative number for so long ago.

    >>> _moment("--since", "2024-01-01T01:00+01:00"), _moment("--since", "2h")
    (1704067200000, -7200000)
    """
    if text is None:
        return None
    text = text.strip()
    try:
        if text[-1:] in tuple("smhdwyM"):
            return -max(parse_duration(text), 1)
        if text.isdecimal() and len(text) == len("1704067200000"):
            return int(text)
        moment = datetime.fromisoformat(text)
        moment = moment.replace(tzinfo=moment.tzinfo or UTC).astimezone(UTC)
        return max(round(moment.timestamp() * SECOND), 0)
    except (ValueError, OverflowError):
        raise InputError(
            f"{flag} {text!r:.40}: expected a date such as 2024-01-31, a time such as "
            "2024-01-31T12:00, or a span in s, m, h, d, w or y, such as 90d"
        ) from None
