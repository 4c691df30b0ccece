"""Telling which column is which without a header, by which known order makes bars of the cells."""

import numpy as np
import polars as pl
from numpy.typing import NDArray

from paperpace.bar_files.cells import Cells
from paperpace.bar_files.instants import looks_like_time, looks_like_time_of_day
from paperpace.bar_files.numbers import sampled_numbers
from paperpace_strategies.features.bars import PRICES, VALUES

_Numbers = NDArray[np.float64]

# What follows the time. Where two orders fit alike, the bars are flat and both read the same.
_LAYOUTS = {
    "Kraken's replies": ("open", "high", "low", "close", "vwap", "volume"),
    "OKX's contracts": ("open", "high", "low", "close", "contracts", "volume", "quote", "closed"),
    "most sources": VALUES,
    "KuCoin, Bitfinex": ("open", "close", "high", "low", "volume"),
    "Coinbase Exchange": ("low", "high", "open", "close", "volume"),
    "Gate": ("quote", "close", "high", "low", "open", "volume"),
    "indices": PRICES,
}
_WIDEST = max(map(len, _LAYOUTS.values()))
_ADVICE = "add a header, or number the columns as in --columns time=1,open=2,high=3,low=4,close=5"
_TELLING_ROWS = 10


@np.errstate(all="ignore")
def unnamed_columns(table: Cells) -> dict[str, int]:
    first = [table.first(column) for column in range(table.sample.width)]
    time = next((index for index, cell in enumerate(first) if looks_like_time(cell)), None)
    if time is None:
        raise table.origin.error(f"it has no header and no column of times; {_ADVICE}")
    has_clock = time + 1 < len(first) and looks_like_time_of_day(first[time + 1], digits=False)
    start = time + 1 + has_clock
    columns = list(range(start, min(len(first), start + _WIDEST)))
    if len(columns) < len(PRICES):
        raise table.origin.error(f"it has no header, and a column is missing; {_ADVICE}")

    numbers = sampled_numbers(table, columns)
    readings = {
        layout: dict(zip(layout, numbers.T, strict=False))
        for layout in _LAYOUTS.values()
        if len(layout) <= len(columns)
    }
    layout = max(readings, key=lambda layout: _fit(readings[layout]))
    if _fit(readings[layout]) < 0.5 or _is_backwards(readings[layout], table.sample[:, time]):
        raise table.origin.error(f"it has no header, and is in no known order; {_ADVICE}")
    values = {name: start + layout.index(name) for name in VALUES if name in layout}
    return values | {"time": time} | ({"time_of_day": time + 1} if has_clock else {})


def _fit(cells: dict[str, _Numbers]) -> float:
    """The share of rows that are plausible when read this way."""
    low, high, volume = cells["low"], cells["high"], cells.get("volume", np.nan)
    fits = (low <= np.minimum(cells["open"], cells["close"])) & (
        np.maximum(cells["open"], cells["close"]) <= high
    )
    if "vwap" in cells:  # It is rounded, and zero in a bar without trades.
        within = _near_prices(cells["vwap"], cells)
        if not within.any() or (within | (volume == 0) & (cells["vwap"] == 0)).mean() < 0.9:
            return 0
    if "quote" in cells:  # On OKX's spot markets, both later volumes are the quote's.
        priced = _near_prices(cells["quote"] / volume, cells) & (cells["quote"] != volume)
        if not priced.any() or not np.isin(cells.get("closed", 1), (0, 1)).all():
            return 0
    return float(fits.mean())


def _near_prices(numbers: _Numbers, cells: dict[str, _Numbers]) -> NDArray[np.bool]:
    return (0.99 * cells["low"] <= numbers) & (numbers <= 1.01 * cells["high"])


def _is_backwards(cells: dict[str, _Numbers], times: pl.Series) -> bool:
    """With the open and close swapped every bar still fits, but none opens at the last close."""
    sorts_as_text = times.str.contains(r"^\d{4}").all() and times.is_unique().all()
    if len(times) < _TELLING_ROWS or not sorts_as_text:
        return False
    order = times.arg_sort().to_numpy()
    opens, closes = cells["open"][order], cells["close"][order]
    return bool(abs(opens[1:] - closes[:-1]).mean() > 4 * abs(closes[1:] - opens[:-1]).mean())
