"""Where a replay keeps a strategy's forecasts: in memory, or if they are many, on the disk."""

import os
import tempfile
import weakref

import numpy as np

from paperpace.errors import FatalError
from paperpace_strategies.evaluation.forecasts import FORECAST, Forecasts

_MOST_IN_MEMORY = 1 << 20


class Spool:
    """Forecasts in a temporary file, which are written and read by slices as an array's are."""

    def __init__(self, count: int) -> None:
        self._count, self._file = count, tempfile.TemporaryFile(buffering=0)  # noqa: SIM115
        weakref.finalize(self, self._file.close)

    def __setitem__(self, span: slice, forecasts: Forecasts) -> None:
        memory, offset = forecasts.tobytes(), span.indices(self._count)[0] * FORECAST.itemsize
        try:
            while memory:
                written = os.pwrite(self._file.fileno(), memory, offset)
                memory, offset = memory[written:], offset + written
        except OSError as error:
            raise FatalError(
                f"cannot keep forecasts in {tempfile.gettempdir()}: {error.strerror}; "
                "set TMPDIR to a folder with more room"
            ) from None

    def __getitem__(self, span: slice) -> Forecasts:
        rows = range(self._count)[span]
        forecasts = np.empty(len(rows), FORECAST)
        os.preadv(self._file.fileno(), [forecasts.data], rows.start * FORECAST.itemsize)
        return forecasts


def room_for_forecasts(count: int) -> Forecasts | Spool:
    return np.empty(count, FORECAST) if count <= _MOST_IN_MEMORY else Spool(count)
