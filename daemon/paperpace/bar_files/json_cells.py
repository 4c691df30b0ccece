"""Finding the tables in JSON: exchanges wrap their bars in envelopes, and pandas has its own."""

import json
import re
from collections.abc import Iterable, Iterator, Mapping
from itertools import islice, zip_longest
from typing import Any

import polars as pl

from paperpace.bar_files.cells import Cells
from paperpace.bar_files.names import prices_named
from paperpace.errors import InputError

_SPACE = re.compile(r"\s*")
_FEWEST_CELLS, _MOST_CELLS = 5, 200
_MOST_VALUES, _MOST_PARTS = 40_000_000, 20_000


def json_cells(name: str, data: bytes) -> list[Cells]:
    # Parsed JSON takes many times its size, most of all in short lists, which bars are not.
    values, groups = data.count(b",") + data.count(b"\n"), data.count(b"[") + data.count(b"{")
    if values > _MOST_VALUES:
        raise InputError(f"{name}: over the limit of {_MOST_VALUES:,} JSON values; use CSV")
    try:
        sparse = groups > _MOST_PARTS + values // 3
        documents = [] if sparse else list(_documents(data.decode(errors="replace")))
        tables = list(_tables(name, documents, None))
    except (ValueError, RecursionError) as error:
        raise InputError(f"{name}: this is not valid JSON: {error}") from None
    if not tables:
        raise InputError(f"{name}: found no bars in {data[:100].decode(errors='replace')!r}")
    return tables


def _documents(text: str) -> Iterator[Any]:
    """One document, or several in a row: a line for each bar, or a reply for each page."""
    decoder, end = json.JSONDecoder(), 0
    while (space := _SPACE.match(text, end)) and space.end() < len(text):
        document, end = decoder.raw_decode(text, space.end())
        yield document


def _tables(name: str, node: Any, symbol: str | None) -> Iterator[Cells]:
    if columns := _columns(node):
        frame = pl.DataFrame([_series(str(key), cells) for key, cells in columns.items()])
        yield Cells.of(name, frame.lazy(), symbol)
    elif isinstance(node, list):
        for item in node:
            yield from _tables(name, item, symbol)
    elif isinstance(node, dict):
        symbol = node["symbol"] if isinstance(node.get("symbol"), str) else symbol
        for key, item in node.items():  # Kraken files the bars under their symbol, beside "last".
            yield from _tables(name, item, key if "last" in node else symbol)


def _columns(node: Any) -> Mapping[Any, Iterable[Any]] | None:
    """Give the columns by name or number, if this is a table."""
    if isinstance(node, dict):
        return _columns_of_object(node)
    if not isinstance(node, list) or not node:
        return None
    kinds, first = set(map(type, node)), node[0]
    if kinds == {dict} and not _columns_of_object(first) and prices_named(_flat(first)) >= 3:
        rows = node if _flat(first) == first else list(map(_flat, node))
        return {key: [row.get(key) for row in rows] for key in islice(rows[0], _MOST_CELLS)}
    if kinds == {list} and len(first) >= _FEWEST_CELLS and not isinstance(first[0], list | dict):
        return dict(enumerate(islice(zip_longest(*node), _MOST_CELLS)))
    return None


def _flat(row: dict[str, Any]) -> dict[str, Any]:
    """OANDA keeps a bar's prices in an object of their own: `{"mid": {"o": 1.2}}`."""
    sides = [side for side in ("mid", "bid", "ask") if isinstance(row.get(side), dict)]
    return row | {f"{side}.{name}": cell for side in sides for name, cell in row[side].items()}


def _columns_of_object(node: dict[str, Any]) -> Mapping[Any, Iterable[Any]] | None:
    lists = {key: item for key, item in node.items() if isinstance(item, list)}
    objects = {key: item for key, item in node.items() if isinstance(item, dict)}
    if prices_named(islice(lists, _MOST_CELLS)) >= 3:
        return lists
    if "columns" in lists and (columns := _columns(node.get("data"))):  # pandas' "split"
        index = {"index": lists["index"]} if "index" in lists else {}
        return index | dict(zip(map(str, lists["columns"]), columns.values(), strict=False))
    if prices_named(islice(objects, _MOST_CELLS)) >= 3:  # pandas' "columns"
        keys = list(next(iter(objects.values())))
        return {"index": keys} | {key: map(item.get, keys) for key, item in objects.items()}
    if len(objects) == len(node) and (columns := _columns(list(node.values()))):  # and "index"
        return {"index": node.keys(), **columns}
    return None


def _series(name: str, column: Iterable[Any]) -> pl.Series:
    cells = list(column)
    kinds = set(map(type, cells))
    if kinds in ({float}, {str}):
        return pl.Series(name, cells)
    return pl.Series(name, [None if cell is None else str(cell) for cell in cells], pl.String)
