"""Where a report goes."""

import sys
from collections.abc import Iterable
from pathlib import Path

from paperpace.errors import InputError
from paperpace.files import check_not_an_input, replacing


def check_destination(path: Path, inputs: Iterable[Path | None] = ()) -> None:
    """Refuse before the work is done. In `--report *.csv`, the first file would be the report."""
    if path.suffix.lower() not in (".html", ".htm"):
        raise InputError(f"{path}: a report's name must end in .html")
    check_not_an_input(path, inputs)
    if not path.parent.is_dir():
        raise InputError(f"{path}: there is no folder {path.parent}")


def save(path: Path, document: str) -> None:
    with replacing(path) as file:
        file.write(document.encode())
    print(f"Wrote {path}", file=sys.stderr)
