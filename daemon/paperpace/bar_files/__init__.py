"""Bar files: reading the kinds that people have, and writing the plain kind.

A file is unpacked, split into a `Table` of cells and parsed into a `Piece`; pieces merge into a
`Series`. Each step either knows what it has or names what it cannot tell.
"""

from paperpace.bar_files.series import Series, read_series, series_from_frame
from paperpace.bar_files.writer import BarFile, check_output, write_bars

__all__ = ["BarFile", "Series", "check_output", "read_series", "series_from_frame", "write_bars"]
