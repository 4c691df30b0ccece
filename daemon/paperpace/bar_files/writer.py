"""The old ways to write bars."""

from collections.abc import Iterable
from pathlib import Path

from paperpace.bar_files.plain import BarFile
from paperpace_strategies.features.bars import Bars


def write_bars(path: Path, bars: Bars) -> None:
    BarFile(path, force=True).write(bars)


def check_output(path: Path, inputs: Iterable[Path]) -> None:
    BarFile(path, list(inputs), force=True)
