"""Which bars the charts show. All lines have a point at each, so values can be read across."""

import math

import numpy as np

from paperpace.times import DAY
from paperpace.views.charts.phases import Integers

RECENT_SPANS = {"day": DAY, "week": 7 * DAY, "30 days": 30 * DAY}
LAST_BARS = 3000
_GAPS_IN_A_SPAN = 1000


def charted_rows(times: Integers, most: int) -> Integers:
    """The indices of all the bars, or of fewer than `most`, evenly spread, if there are more.

    Then it also has the last bars, both ends of each long gap, and the start of each recent span.
    """
    count = len(times)
    stride = 2 * math.ceil(count / most) - 1  # Values further apart take more digits each.
    gaps = np.flatnonzero(np.diff(times) > (times[-1] - times[0]) / _GAPS_IN_A_SPAN)
    last = np.arange(max(count - LAST_BARS, 0), count)
    starts = [max(row_before(times, span), 0) for span in RECENT_SPANS.values()]
    return np.unique(np.concatenate([np.arange(0, count, stride), gaps, gaps + 1, last, starts]))


def row_before(times: Integers, span: int) -> int:
    """The index of the last bar that closed at least `span` before the last did, or -1."""
    return int(np.searchsorted(times, times[-1] - span, side="right")) - 1


def longest_gaps(times: Integers, rows: Integers, period: int) -> Integers | None:
    """For each row, the most bars in a row that are missing since the row before, if any are.

    >>> longest_gaps(np.array([0, 1, 5, 7, 8]), np.array([0, 3, 4]), 1).tolist()
    [0, 3, 0]
    """
    longest = np.maximum.reduceat(np.diff(times[: rows[-1] + 1]), rows[:-1])
    gaps = np.append(0, (longest + period // 2) // period - 1)
    return gaps if gaps.any() else None
