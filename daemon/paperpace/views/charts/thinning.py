"""Fewer points for a long line."""

import numpy as np
from numpy.typing import NDArray


def extremes(values: NDArray[np.floating], most: int) -> NDArray[np.intp]:
    """The indices of at most `most` values: both ends, and each stretch's lowest and highest.

    >>> extremes(np.array([3.0, 4, 9, 5, 5, 0, 4, 3]), 4).tolist()
    [0, 2, 5, 7]
    """
    known = np.flatnonzero(np.isfinite(values))
    if len(known) <= most:
        return known
    # A power of two, so that the stretches stay where they are while a live line grows.
    width = 1 << (-(-len(known) // (most // 2 - 1)) - 1).bit_length()
    stretches = np.pad(values[known], (0, -len(known) % width), "edge").reshape(-1, width)
    starts = np.arange(0, len(known), width)
    kept = [[0, len(known) - 1], starts + stretches.argmin(1), starts + stretches.argmax(1)]
    return known.take(np.unique(np.concatenate(kept)))
