"""What a bar is, and which bars are valid."""

from collections.abc import Iterator
from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

PRICES = ("open", "high", "low", "close")
VALUES = (*PRICES, "volume")
BAR = np.dtype([("time", np.int64), *((name, np.float64) for name in VALUES)])

Bars: TypeAlias = NDArray[np.void]
"""An array of `BAR` records. A bar's time is when it opens, in Unix milliseconds."""

NO_BARS: Bars = np.empty(0, BAR)

# Far beyond any market, and small enough that no ratio of two values overflows.
_LARGEST = 1e50
_LARGEST_JUMP = 5
_STRAY = 0.1  # Real files have opens and closes a little outside the bar's range.

PIECE = 1 << 13
"""How many bars of a long series to work on at a time."""


def _unusable(bars: Bars) -> dict[str, NDArray[np.bool]]:
    values = np.array([bars[name] for name in VALUES])
    lowest_price = values[: len(PRICES)].min(axis=0)
    return {
        "a value is not a finite number": ~np.isfinite(values).all(axis=0),
        "a price is not positive": lowest_price <= 0,
        "the volume is negative": bars["volume"] < 0,
        "the high is below the low": bars["high"] < bars["low"],
        "a value is outside 1e-50 to 1e50": (lowest_price < 1 / _LARGEST)
        | (values.max(axis=0) > _LARGEST),
    }


def _faults(bars: Bars) -> dict[str, NDArray[np.bool]]:
    ends = np.array([bars["open"], bars["close"]])
    with np.errstate(over="ignore"):
        strays = (ends > bars["high"] * (1 + _STRAY)) | (ends < bars["low"] * (1 - _STRAY))
    return _unusable(bars) | {
        "the open or the close is more than 10% outside the low and the high": strays.any(axis=0)
    }


def is_valid(bars: Bars) -> NDArray[np.bool]:
    """Tell, for each bar, whether it may be learned from."""
    valid: NDArray[np.bool] = ~np.logical_or.reduce(list(_faults(bars).values()))
    return valid


def first_fault(bars: Bars) -> tuple[int, str] | None:
    """Give the index of the first invalid bar and what is wrong with it."""
    return _first(_faults(bars))


def _first(faults: dict[str, NDArray[np.bool]]) -> tuple[int, str] | None:
    invalid = np.logical_or.reduce(list(faults.values()))
    if not invalid.any():
        return None
    index = int(invalid.argmax())
    return index, next(cause for cause, found in faults.items() if found[index])


def check_sequence(bars: Bars, period: int) -> None:
    """Raise ValueError unless all can be computed with, and each is whole periods later.

    A bar whose close strays passes here, as the forecasts in a journal may rest on one.
    """
    times = bars["time"]
    if fault := _first(_unusable(bars)):
        index, cause = fault
        raise ValueError(f"the bar at {times[index]} is invalid: {cause}")
    steps = times[1:] - times[:-1]
    if (misplaced := (steps <= 0) | (steps % period != 0)).any():
        index = int(misplaced.argmax())
        raise ValueError(
            f"the bar at {times[index + 1]} does not follow the one at {times[index]} "
            f"by a whole number of {period} ms periods"
        )


def jumps(bars: Bars) -> NDArray[np.intp]:
    """The indexes of bars that open at five times the last close, or a fifth of it, or beyond."""
    closes = bars["close"].clip(bars["low"], bars["high"])  # A journal may hold one that strays.
    ratios = bars["open"][1:] / closes[:-1]
    return np.flatnonzero((ratios >= _LARGEST_JUMP) | (ratios <= 1 / _LARGEST_JUMP)) + 1


def slices(count: int) -> Iterator[slice]:
    """Where `pieces` cuts a series of this length, for arrays that go with its bars."""
    return (slice(start, start + PIECE) for start in range(0, count, PIECE))


def pieces(bars: Bars) -> Iterator[Bars]:
    """Cut a long series up, so that its features need never be in memory all at once."""
    return (bars[piece] for piece in slices(len(bars)))


def joined(*pieces: Bars) -> Bars:
    """Put pieces of a series end to end."""
    return np.concatenate(pieces, dtype=BAR)
