"""`paperpace convert`"""

import re
import sys
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from paperpace.cli.writing import Force
from paperpace.errors import InputError

Columns = Annotated[
    str | None,
    Option(metavar="time=NAME,...", help="The file's names or numbers for columns of a bar."),
]


def convert(
    files: Annotated[list[Path], Argument(help="Pieces of one series, of any supported kinds.")],
    output: Annotated[
        Path, Option("--output", "-o", metavar="FILE", help="CSV to write; gzipped if named .gz.")
    ],
    columns: Columns = None,
    force: Force = False,
) -> None:
    """Merge bar files into one plain CSV: time,open,high,low,close,volume."""
    from paperpace.bar_files import BarFile, Selection, read_series

    bar_file = BarFile(output, files, force)
    series = read_series(files, 1, Selection(parse_columns(columns)), on_grid=False)
    bar_file.write(series.bars)
    print(*series.notes, f"{output}: {series.described()}", sep="\n", file=sys.stderr)


def parse_columns(text: str | None) -> dict[str, str]:
    """
    >>> parse_columns("time=Data, close=Last, USD")
    {'time': 'Data', 'close': 'Last, USD'}
    """
    pairs = [pair.partition("=") for pair in re.split(r",(?=[^,]*=)", text)] if text else []
    columns = {meaning.strip().lower(): name.strip() for meaning, _, name in pairs}
    if len(columns) < len(pairs) or not all(columns.values()):
        raise InputError(f"--columns {text!r}: name each once, as in time=Data,close=Last")
    return columns
