"""Telling from a header which column is which."""

import re
from collections.abc import Mapping

import numpy as np

from paperpace.bar_files.cells import Cells
from paperpace.bar_files.instants import looks_like_time, looks_like_time_of_day
from paperpace.bar_files.names import meaning_of, plain
from paperpace.bar_files.numbers import sampled_numbers
from paperpace.errors import InputError
from paperpace_strategies.features.bars import PRICES, VALUES

_VOLUME_IN_A_CURRENCY = re.compile(r"volume(?![sew]?ma|delta|change|weighted|ratio)\w+")


def named_columns(table: Cells, header: list[str], given: Mapping[str, str]) -> dict[str, int]:
    """Number the time and the prices, and any volume, symbol, second date and so on."""
    names = list(map(meaning_of, header))
    for index, name in enumerate(header):
        if len(name) == 1 and name.isupper() and name.lower() in header:
            names[index] = "", 0  # Beside "t", a capital is another thing: the time of the close.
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
        if not _are_alike(table, columns):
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
    found |= _times(table, header, names, taken)
    return {name: columns[0] for name, columns in found.items() if columns}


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
    if _are_alike(table, volumes):
        return volumes
    numbers = sampled_numbers(table, [*volumes, close])
    logs = np.log(numbers[(numbers > 0).all(axis=1) & np.isfinite(numbers).all(axis=1)])
    if len(volumes) == 2 and len(logs):
        ratio, price = logs[:, 1] - logs[:, 0], logs[:, 2]
        misfits = np.median(np.abs([ratio - price, ratio + price]), axis=1)
        if misfits.min() < np.log(2):
            return [volumes[misfits.argmin()]]
    raise table.origin.error("it has several volumes; choose one, as in --columns volume=NAME")


def _are_alike(table: Cells, columns: list[int]) -> bool:
    return all(table.sample[:, columns[0]].equals(table.sample[:, other]) for other in columns)


def _times(
    table: Cells, header: list[str], names: list[tuple[str, int]], taken: set[int]
) -> dict[str, list[int]]:
    """Where no column has a known name, the first that holds times is the time."""
    free = sorted(set(range(len(names))) - taken, key=lambda i: (is_close(header[i]), i))
    named = sorted((i for i in free if names[i][0] == "time"), key=names.__getitem__)
    times = [i for i in named if names[i][1] < 0 or looks_like_time(table.first(i))]
    clocks = [i for i in free if looks_like_time_of_day(table.first(i), digits=i in named)]
    # A column that is named as a time but does not look like one is left for its reader to explain.
    times = times or [i for i in named if not looks_like_time_of_day(table.first(i), digits=False)]
    if not (times := times or [i for i in free if looks_like_time(table.first(i))][:1]):
        raise _missing(table, header, "time", "name it, as in --columns time=NAME")
    return {"time": times, "date": times[1:], "time_of_day": [i for i in clocks if i not in times]}


def is_close(name: str) -> bool:
    """Tell whether a column of times is named for when bars close."""
    return bool(re.search(r"(?i)clos(e|ing)|(?<![a-z])end|end$|收[盘盤]", name))
