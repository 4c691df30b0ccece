"""Finding the tables in JSON: exchanges wrap their bars in envelopes, and pandas has its own."""

import json
import re
from collections.abc import Iterable, Iterator, Mapping
from itertools import islice, zip_longest
from typing import Any

import polars as pl

from paperpace.bar_files.cells import Cells
from paperpace.bar_files.names import prices_named
from paperpace.bar_files.piece import MAX_PIECES
from paperpace.errors import InputError

_SPACE = re.compile(r"\s*")
_FEWEST_CELLS, _MOST_CELLS = 5, 200
_MOST_VALUES, _SLACK = 32_000_000, 100_000
_Columns = Mapping[Any, Iterable[Any]]


def json_cells(name: str, data: bytes) -> Iterator[Cells]:
    # Parsed JSON takes many times its size, so first see that it is mostly numbers, as bars are.
    values, groups = data.count(b","), data.count(b"[") + data.count(b"{")
    digits = len(data) - len(data.translate(None, b"0123456789"))
    if values > _MOST_VALUES:
        raise InputError(f"{name}: over the limit of {_MOST_VALUES:,} JSON values; use CSV")
    try:
        numeric = values + 2 * groups < digits + _SLACK
        documents = list(_documents(data.decode(errors="replace"))) if numeric else []
        tables = list(islice(_tables(documents, None), MAX_PIECES + 1))
    except (ValueError, RecursionError) as error:
        raise InputError(f"{name}: this is not valid JSON: {error}") from None
    if not tables:
        raise InputError(f"{name}: found no bars in {data[:100].decode(errors='replace')!r}")
    if len(tables) > MAX_PIECES:
        raise InputError(f"{name}: over the limit of {MAX_PIECES:,} replies; split it into pieces")
    for columns, symbol in tables:
        frame = pl.LazyFrame([_series(str(key), cells) for key, cells in columns.items()])
        yield Cells.of(name, frame, symbol)


def _documents(text: str) -> Iterator[Any]:
    """One document, or several in a row: a line for each bar, or a reply for each page."""
    decoder, end = json.JSONDecoder(), 0
    while (space := _SPACE.match(text, end)) and space.end() < len(text):
        document, end = decoder.raw_decode(text, space.end())
        if not isinstance(document, list | dict):
            raise ValueError(f"a stray value at character {space.end()}")
        yield document


def _tables(node: Any, symbol: str | None) -> Iterator[tuple[_Columns, str | None]]:
    if columns := _columns(node):
        yield columns, symbol
    elif isinstance(node, list):
        for item in node:
            yield from _tables(item, symbol)
    elif isinstance(node, dict):
        symbol = node["symbol"] if isinstance(node.get("symbol"), str) else symbol
        for key, item in node.items():  # Kraken files the bars under their symbol, beside "last".
            yield from _tables(item, key if "last" in node else symbol)


def _columns(node: Any) -> _Columns | None:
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
        width = min(max(len(node[len(node) // 2]), 2 * _FEWEST_CELLS), _MOST_CELLS)
        return dict(enumerate(islice(zip_longest(*node), width)))
    return None


def _flat(row: dict[str, Any]) -> dict[str, Any]:
    """OANDA keeps a bar's prices in an object of their own: `{"mid": {"o": 1.2}}`."""
    sides = [side for side in ("mid", "bid", "ask") if isinstance(row.get(side), dict)]
    return row | {f"{side}.{name}": cell for side in sides for name, cell in row[side].items()}


def _columns_of_object(node: dict[str, Any]) -> _Columns | None:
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
