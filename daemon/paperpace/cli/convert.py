"""`paperpace convert`"""

import sys
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from paperpace.cli.writing import Force


def convert(
    files: Annotated[list[Path], Argument(help="Pieces of one series, of any supported kinds.")],
    output: Annotated[
        Path, Option("--output", "-o", metavar="FILE", help="CSV to write; gzipped if named .gz.")
    ],
    force: Force = False,
) -> None:
    """Merge bar files into one plain CSV: time,open,high,low,close,volume."""
    from paperpace.bar_files import BarFile, read_series

    bar_file = BarFile(output, files, force)
    series = read_series(files, at_least=1, on_grid=False)
    bar_file.write(series.bars)
    print(f"{output}: {series.described()}", file=sys.stderr)
