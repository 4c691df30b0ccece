"""Options that several commands take."""

from pathlib import Path
from typing import Annotated

from typer import Option

Config = Annotated[Path | None, Option(metavar="FILE", help="Settings, in TOML.")]
Add = Annotated[
    list[str] | None, Option(metavar="NAME", help="Add a strategy to the line-up. Repeatable.")
]
Port = Annotated[
    int | None, Option(metavar="N", help="HTTP port; 0 for any free one.", show_default="9464")
]
DataDir = Annotated[
    Path | None, Option(metavar="FOLDER", help="Where the journal is.", show_default="data")
]
AsJson = Annotated[bool, Option("--json", help="Print the whole summary as JSON.")]

Exchange = Annotated[
    str | None, Option(metavar="ID", help="A ccxt exchange.", show_default="binanceusdm")
]
Symbols = Annotated[
    list[str] | None,
    Option(metavar="S", help="A ccxt symbol. Repeatable.", show_default="ETH/USDT:USDT"),
]
Timeframes = Annotated[
    list[str] | None, Option(metavar="T", help="From 1s to 1w. Repeatable.", show_default="15m")
]

# These choose among a journal's streams.
OfExchange = Annotated[str | None, Option(metavar="ID", help="Only this exchange's streams.")]
OfSymbol = Annotated[str | None, Option(metavar="S", help="Only this symbol's streams.")]
OfTimeframe = Annotated[str | None, Option(metavar="T", help="Only streams of this timeframe.")]
