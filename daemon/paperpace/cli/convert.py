"""`paperpace convert`"""

import sys
from pathlib import Path
from typing import Annotated

from typer import Argument, Option


def convert(
    files: Annotated[list[Path], Argument(help="Pieces of one series, of any supported kinds.")],
    output: Annotated[
        Path, Option("--output", "-o", metavar="FILE", help="CSV to write; gzipped if named .gz.")
    ],
) -> None:
    """Merge bar files into one plain CSV: time,open,high,low,close,volume."""
    from paperpace.bar_files import check_output, read_series, write_bars

    check_output(output, files)
    series = read_series(files, at_least=1, on_grid=False)
    write_bars(output, series.bars)
    print(f"{output}: {series.described()}", file=sys.stderr)
