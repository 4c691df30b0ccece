"""Telling from a header which column is which."""

import re
from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from paperpace.bar_files.cells import Cells
from paperpace.bar_files.instants import looks_like_time, looks_like_time_of_day
from paperpace.bar_files.names import meaning_of, plain
from paperpace.bar_files.numbers import sampled_numbers
from paperpace.errors import InputError
from paperpace_strategies.features.bars import PRICES, VALUES

_VOLUME_IN_A_CURRENCY = re.compile(r"volume(?![sew]?ma|delta|change|weighted|ratio)\w+")


class Columns(NamedTuple):
    """Columns of a table, by their numbers."""

    times: list[int]  # The best first.
    others: dict[str, int]  # By meaning: the prices, and any of volume, symbol and so on.


def named_columns(table: Cells, header: list[str], given: Mapping[str, str]) -> Columns:
    # Where letters name the columns, a capital is another thing: "T" is the time of the close.
    names = [
        ("capital", 1 << 30)
        if re.fullmatch("[A-Z]", name) and name.lower() in header
        else meaning_of(name)
        for name in header
    ]
    for meaning, name in given.items():
        if meaning not in ("time", *VALUES):
            raise InputError(f"--columns: {meaning!r} is none of time, {', '.join(VALUES)}")
        names[column_named(table, header, name)] = meaning, -1

    def best(*meanings: str) -> list[int]:
        """The columns that have the surest name for the first of these that any has."""
        found = [(meanings.index(name), rank) for name, rank in names if name in meanings]
        surest = (meanings[min(found)[0]], min(found)[1]) if found else None
        return [index for index, name in enumerate(names) if name == surest]

    adorned = "open" if best("open") else _adorned_open(table, [name for name, _ in names])
    found = {price: best(adorned.replace("open", price), price) for price in PRICES}
    for price, columns in found.items():
        if not all(table.sample[:, columns[0]].equals(table.sample[:, i]) for i in columns):
            raise table.origin.error(f"two columns are named {price!r}; keep one symbol's columns")
        if not columns:
            raise _missing(table, header, price, f"name it, as in --columns {price}=NAME")
    if "volume" not in given and {"id", "amount", "vol"} <= set(header):
        volumes = [header.index("amount")]  # HTX's "vol" is in the quote currency.
    else:
        volumes = best("volume", adorned.replace("open", "volume")) or [
            index for index, (name, _) in enumerate(names) if _VOLUME_IN_A_CURRENCY.fullmatch(name)
        ]
    found |= {"volume": _base_volume(table, volumes, found["close"][0])}
    found |= {"symbol": best("symbol"), "closed": best("closed")}
    taken = {index for columns in found.values() for index in columns}
    times, found["time_of_day"] = _times(table, header, names, taken)
    return Columns(times, {name: columns[0] for name, columns in found.items() if columns})


def column_named(table: Cells, header: list[str], name: str) -> int:
    """Find a column that the user names or numbers."""
    numbers = [str(number + 1) for number in range(len(header))]
    for names, wanted in ((header, name), ([*map(plain, header)], plain(name)), (numbers, name)):
        if wanted in names:
            return names.index(wanted)
    raise _missing(table, header, name, "check its spelling")


def _missing(table: Cells, header: list[str], name: str, advice: str) -> InputError:
    return table.origin.error(f"no {name!r} column among {', '.join(header)!r:.200}; {advice}")


def _adorned_open(table: Cells, names: list[str]) -> str:
    """The name of the open where all four prices are adorned alike: `Open_AAPL`, `mid.o`."""
    opens = [name for name in names if "open" in name]
    opens = [name for name in opens if all(name.replace("open", p) in names for p in PRICES)]
    if len(opens) > 1 and "midopen" not in opens:
        sets = f"it has several sets of prices: {', '.join(opens):.200}"
        raise table.origin.error(f"{sets}; choose one, as in --columns open=NAME,high=NAME,...")
    return "midopen" if "midopen" in opens else next(iter(opens), "open")


def _base_volume(table: Cells, volumes: list[int], close: int) -> list[int]:
    """Find which volume, times the price, gives the other. CryptoDataDownload mislabels some."""
    if all(table.sample[:, volumes[0]].equals(table.sample[:, other]) for other in volumes):
        return volumes
    numbers = sampled_numbers(table, [*volumes, close])
    logs = np.log(numbers[(numbers > 0).all(axis=1) & np.isfinite(numbers).all(axis=1)])
    if len(volumes) == 2 and len(logs):
        for base, sign in zip(volumes, (1, -1), strict=True):
            misfits = np.median(
                abs(logs[:, 1] - logs[:, 0] - np.outer([sign, -sign], logs[:, 2])), 1
            )
            if misfits[0] <= min(misfits[1], np.log(2)):
                return [base]
    raise table.origin.error("it has several volumes; choose one, as in --columns volume=NAME")


def _times(
    table: Cells, header: list[str], names: list[tuple[str, int]], taken: set[int]
) -> tuple[list[int], list[int]]:
    """Give the columns of times and of times of day. With no known name, any times will do."""
    free = sorted(set(range(len(names))) - taken, key=lambda i: (is_close(header[i]), i))
    named = sorted((i for i in free if names[i][0] == "time"), key=names.__getitem__)
    times = [i for i in named if names[i][1] < 0 or looks_like_time(table.first(i))]
    clocks = [i for i in free if looks_like_time_of_day(table.first(i), digits=i in named)]
    # A column that is named as a time but does not look like one is left for its reader to explain.
    times = times or [i for i in named if not looks_like_time_of_day(table.first(i), digits=False)]
    if not (times := times or [i for i in free if looks_like_time(table.first(i))][:1]):
        raise _missing(table, header, "time", "name it, as in --columns time=NAME")
    return times, [index for index in clocks if index not in times]


def is_close(name: str) -> bool:
    """Tell whether a column of times is named for when bars close."""
    return bool(re.search(r"(?i)clos(e|ing)|(?<![a-z])end|end$|收[盘盤]", name))
