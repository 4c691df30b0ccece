"""Telling from a header which column is which."""

import re
from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from paperpace.bar_files.instants import looks_like_time, looks_like_time_of_day
from paperpace.bar_files.numbers import sampled_numbers
from paperpace.bar_files.table import Table
from paperpace_strategies.features.bars import PRICES, VALUES

_LETTERS = dict(zip("tohlcvs", ("time", *VALUES, "symbol"), strict=True))
# The surest come first. The last are what pandas, yfinance and HTX call an index.
_TIMES = re.compile(
    r"(?:((?:open|start|begin)(?:date)?(?:time|timestamp|ts)?|timeopen|timeperiodstart)"
    r"|(unix(?:time|timestamp)?|epoch)|(timestamp|ts|mts|ticks)|(datetime|(?:gmt|utc|local)time)"
    r"|(time)|(date)|(|index|indexlevel0|unnamed0|price|id))(?:utc|gmt|ms|us|s|unix|iso)?"
)
# MetaTrader's other volume is usually zero, and HTX's "vol" is in the quote currency.
_VOLUMES = ("tickvol", "tickvolume", "basevolume", "volume", "volumefrom", "vol")
_VOLUME_IN_A_CURRENCY = re.compile(r"volume(?![sew]?ma|delta|change|weighted|ratio)\w+")
_SYMBOLS = ("symbol", "ticker", "pair", "instrument", "instid")


class Columns(NamedTuple):
    """Columns of a table, by their numbers."""

    times: list[int]  # The best first.
    time_of_day: int | None
    values: list[int]  # In the order of `VALUES`.
    symbol: int | None = None


def names_prices(header: Iterable[str]) -> bool:
    """Tell whether this is a header of bars, even one that lacks a column."""
    names = [_plain(name) for name in header]
    found = {next((name for name in names if price in name), None) for price in PRICES}
    return len(found - {None}) >= len(PRICES) - 1


def named_columns(table: Table, header: list[str]) -> Columns:
    # Where letters name the columns, a capital is another thing: "T" is the time of the close.
    names = [
        "capital" if len(name) == 1 and name.isupper() and name.lower() in header else _plain(name)
        for name in header
    ]
    pattern = _price_pattern(table, names)
    prices = [_only(table, names, pattern.replace("open", price), price) for price in PRICES]
    volume = _volume(table, names, pattern.replace("open", "volume"), close=prices[-1])
    symbol = next((names.index(name) for name in _SYMBOLS if name in names), None)
    return Columns(*_times(table, names, taken=prices), [*prices, volume], symbol)


def _plain(name: str) -> str:
    """
    >>> [_plain(name) for name in ("<TICKVOL>", "Open time", "o")]
    ['tickvol', 'opentime', 'open']
    """
    name = re.sub(r"[\W_]", "", name).casefold()
    return _LETTERS.get(name, name)


def _price_pattern(table: Table, names: list[str]) -> str:
    """The name of the open, which may be adorned as the other prices are: `open_price`."""
    patterns = {
        name
        for name in names
        if "open" in name and all(name.replace("open", price) in names for price in PRICES)
    }
    if "open" in names or not patterns:
        return "open"
    if len(patterns) > 1:
        raise table.origin.error(f"it has several sets of prices: {', '.join(sorted(patterns))}")
    return patterns.pop()


def _only(table: Table, names: list[str], name: str, meaning: str) -> int:
    if name not in names:
        found = ", ".join(table.header or ())
        raise table.origin.error(f"no {meaning!r} column among {found!r:.200}")
    columns = [index for index, other in enumerate(names) if other == name]
    if not all(table.sample[:, columns[0]].equals(table.sample[:, other]) for other in columns):
        raise table.origin.error(f"two columns are named {meaning!r}; keep one symbol's columns")
    return columns[0]


def _volume(table: Table, names: list[str], adorned: str, close: int) -> int:
    if {"id", "amount", "vol"} <= set(names):
        return names.index("amount")
    if name := next((name for name in (*_VOLUMES, adorned) if name in names), None):
        return _only(table, names, name, "volume")
    match [index for index, name in enumerate(names) if _VOLUME_IN_A_CURRENCY.fullmatch(name)]:
        case []:
            return _only(table, names, "volume", "volume")
        case [volume]:
            return volume
        case [one, other] if (base := _base_volume(table, one, other, close)) is not None:
            return base
    raise table.origin.error("it has several volumes; name the base currency's 'volume'")


def _base_volume(table: Table, one: int, other: int, close: int) -> int | None:
    """Find which volume, times the price, gives the other. CryptoDataDownload mislabels some."""
    numbers = sampled_numbers(table, [one, other, close])
    logs = np.log(numbers[(numbers > 0).all(axis=1) & np.isfinite(numbers).all(axis=1)])
    if not len(logs):
        return None
    ratio, price = logs[:, 1] - logs[:, 0], logs[:, 2]
    misfit, base = min((np.median(abs(ratio - price)), one), (np.median(abs(ratio + price)), other))
    return base if misfit < np.log(2) else None


def _times(table: Table, names: list[str], taken: list[int]) -> tuple[list[int], int | None]:
    ranked = sorted(
        (match.lastindex or 0, index)
        for index, name in enumerate(names)
        if index not in taken and (match := _TIMES.fullmatch(name))
    )
    first = {index: table.sample[:, index].drop_nulls().first() for _, index in ranked}
    cells = {index: str(cell) for index, cell in first.items() if cell is not None}
    times = [index for index, cell in cells.items() if looks_like_time(cell)]
    named = [index for rank, index in ranked if rank < _TIMES.groups]
    others = [index for index in named if index not in times and "time" in names[index]]
    clocks = [index for index in others if looks_like_time_of_day(cells.get(index, ""))]
    # A column that is named as a time but does not look like one is left for its reader to explain.
    times = times or sorted(named, key=lambda index: index in clocks)
    if not times:
        _only(table, [], "time", "time")
    return times, next((index for index in clocks if index != times[0]), None)
