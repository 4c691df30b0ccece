"""What the commands on a journal share."""

import re
from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Option

from paperpace.errors import InputError
from paperpace.stream import Stream

if TYPE_CHECKING:
    from paperpace.journal.reader import Reader

All = Annotated[
    bool,
    Option("--all", metavar="", help="Write a file for each stream, with the stream in its name."),
]
SetAside = Annotated[
    int,
    Option(metavar="N", min=0, show_default=False, help="Read what the Nth reset set aside."),
]


def journal_reader(config: Path | None, data_dir: Path | None, set_aside: int = 0) -> "Reader":
    from paperpace.config.sources import load
    from paperpace.journal.reader import Reader

    settings = load(config, flags={"data_dir": data_dir})
    return Reader(settings.data_dir, own=settings, set_aside=set_aside)


def file_for_each(streams: Sequence[Stream], output: Path, suffix: str) -> dict[Stream, Path]:
    """Add each stream to the output's name, or if that is a folder, name a file in it.

    >>> eth = Stream("okx", "ETH/USDT", "1h")
    >>> file_for_each([eth], Path("bars.parquet"), ".csv")[eth].name
    'bars-okx-ETH-USDT-1h.parquet'
    """
    if is_folder := output.is_dir() or not output.suffix:
        try:
            output.mkdir(parents=True, exist_ok=True)
        except OSError as error:
            raise InputError(f"{output}: cannot make this folder: {error.strerror}") from None
    paths, uses = {}, Counter[str]()
    for stream in streams:
        name = re.sub(r"\W", "-", str(stream))
        uses[name.casefold()] += 1
        name += f".{uses[name.casefold()]}" * (uses[name.casefold()] > 1)
        named = output / (name + suffix) if is_folder else output.with_stem(f"{output.stem}-{name}")
        paths[stream] = named
    return paths
