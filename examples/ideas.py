"""Features of one's own. Each gets the last closed bars, oldest first, and gives a number."""

import numpy as np


def rsi(bars):
    """The share of the recent movement that was upwards, from 0 to 100."""
    changes = np.diff(bars["close"])
    movement = abs(changes).sum()
    return 100 * changes.clip(min=0).sum() / movement if movement else 50


def hour_of_day(bars):
    """As a wave, so that 23:00 is close to 00:00. It peaks at midnight, UTC."""
    return np.cos(2 * np.pi * bars["time"][-1] / 86_400_000)
