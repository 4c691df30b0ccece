"""Bar files: reading the kinds that people have, and writing the plain kind.

A file is unpacked, split into `Cells` and parsed into a `Piece`; pieces merge into a `Series`. Each
step either knows what it has or names what it cannot tell. Reading a plain file needs no polars.
"""

from paperpace.bar_files.piece import Selection
from paperpace.bar_files.plain import BarFile
from paperpace.bar_files.reader import is_frame, read_series, series_from_frame
from paperpace.bar_files.series import Series

__all__ = ["BarFile", "Selection", "Series", "is_frame", "read_series", "series_from_frame"]
