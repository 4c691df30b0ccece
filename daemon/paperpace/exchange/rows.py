"""Checking the rows of a reply. ccxt passes on None, NaN and duplicates without complaint."""

import math
from collections.abc import Sequence
from contextlib import suppress
from typing import Any

import numpy as np

from paperpace.times import SECOND
from paperpace_strategies.features.bars import BAR, VALUES, Bars, is_valid

_UNREADABLE = (TypeError, ValueError, OverflowError)
_HOUR = 3600 * SECOND


def parse_rows(rows: Sequence[Any]) -> tuple[Bars, int]:
    """Give the valid bars, oldest first and each once, and how many rows were rejected.

    Rows that disagree about one bar are all rejected, since either may be the stale one.
    """
    try:
        bars = _converted(rows)
    except _UNREADABLE:
        bars = np.zeros(len(rows), BAR)
        for index, row in enumerate(rows):
            with suppress(*_UNREADABLE):
                bars[index : index + 1] = _converted([row])
    bars = bars[is_valid(bars)]
    rejected = len(rows) - len(bars)
    if (bars["time"][1:] > bars["time"][:-1]).all():
        return bars, rejected
    bars = np.unique(bars)
    _, first, versions = np.unique(bars["time"], return_index=True, return_counts=True)
    return bars[first[versions == 1]], rejected + int(versions[versions > 1].sum())


def on_grid(bars: Bars, period: int, anchor: int | None) -> Bars:
    """Keep the bars that are a whole number of periods from the anchor, or else from most bars.

    The grid is the venue's own: its weeks may start on any day.
    """
    offsets = bars["time"] % period
    if anchor is None:
        if not len(bars):
            return bars
        values, counts = np.unique(offsets, return_counts=True)
        anchor = int(values[counts.argmax()])
    kept: Bars = bars[offsets == anchor % period]
    return kept


def is_round(bars: Bars, period: int) -> bool:
    """Whether the bars open where some time zone's bars would."""
    return not (bars["time"] % math.gcd(period, _HOUR)).any()


def _converted(rows: Sequence[Any]) -> Bars:
    return np.array([tuple(row[: 1 + len(VALUES)]) for row in rows], BAR)
