"""`paperpace backup`"""

from pathlib import Path
from typing import Annotated

from typer import Argument

from paperpace.cli.journal import journal_reader
from paperpace.cli.options import Config, DataDir


def backup(
    folder: Annotated[Path, Argument(help="A folder that has no journal yet.")],
    config: Config = None,
    data_dir: DataDir = None,
) -> None:
    """Copy the journal, even while the daemon runs. The copy is a data folder like any other."""
    print(journal_reader(config, data_dir).database.copy_to(folder))
