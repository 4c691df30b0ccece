"""What the commands that write a file share."""

import sys
from collections.abc import Sequence
from pathlib import Path
from typing import Annotated

from typer import Option

from paperpace.errors import InputError
from paperpace.files import Destination, is_report

Force = Annotated[
    bool, Option("--force", metavar="", help="Replace a file that exists, unless it is a journal.")
]


class ReportFile:
    """Where a report goes. Making one checks it, so that a refusal comes before the work."""

    def __init__(self, path: Path, inputs: Sequence[Path | None] = (), force: bool = False) -> None:
        if path.suffix.lower() not in (".html", ".htm"):
            raise InputError(f"{path}: a report's name must end in .html")
        self._destination = Destination(path, inputs, force, is_own=is_report)

    def save(self, document: str) -> None:
        with self._destination.writing() as file:
            file.write(document.encode())
        print(f"Wrote {self._destination.path}", file=sys.stderr)
