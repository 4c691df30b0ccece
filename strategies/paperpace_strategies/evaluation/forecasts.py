"""What a strategy says after each bar. Every score follows from these and the bars."""

from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

FORECAST = np.dtype([("probability", np.float64), ("drift", np.float64), ("made", np.int64)])

Forecasts: TypeAlias = NDArray[np.void]
"""An array of `FORECAST` records, one after each bar from the last of the warm-up on.

`probability` is that the next bar closes up, or NaN once the strategy has failed. `drift` is how
far the model then was from its start, and `made` is the time, in Unix milliseconds.
"""

NO_FORECASTS: Forecasts = np.empty(0, FORECAST)

HINDSIGHT = np.iinfo(np.int64).max
"""The time of a forecast that is made after all bars have ended, as in a replay."""
