"""Finding the tables in JSON: exchanges wrap their bars in envelopes, and pandas has its own."""

import json
import re
from collections.abc import Iterable, Iterator, Mapping
from itertools import islice, zip_longest
from typing import Any

import polars as pl

from paperpace.bar_files.columns import names_prices
from paperpace.bar_files.table import Table
from paperpace.errors import InputError

_SPACE = re.compile(r"\s*")
_FEWEST_CELLS, _MOST_CELLS = 5, 200


def json_tables(name: str, data: bytes) -> list[Table]:
    try:
        tables = list(_tables(name, list(_documents(data.decode(errors="replace"))), None))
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


def _tables(name: str, node: Any, symbol: str | None) -> Iterator[Table]:
    if columns := _columns(node):
        frame = pl.DataFrame([_series(str(key), cells) for key, cells in columns.items()])
        yield Table.of(name, frame.lazy(), symbol)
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
    if kinds == {dict} and names_prices(first) and not _columns_of_object(first):
        return {key: [row.get(key) for row in node] for key in islice(first, _MOST_CELLS)}
    if kinds == {list} and len(first) >= _FEWEST_CELLS and not isinstance(first[0], list | dict):
        return dict(enumerate(islice(zip_longest(*node), _MOST_CELLS)))
    return None


def _columns_of_object(node: dict[str, Any]) -> Mapping[Any, Iterable[Any]] | None:
    lists = {key: item for key, item in node.items() if isinstance(item, list)}
    objects = {key: item for key, item in node.items() if isinstance(item, dict)}
    if names_prices(lists):
        return lists
    if "columns" in lists and (columns := _columns(node.get("data"))):  # pandas' "split"
        index = {"index": lists["index"]} if "index" in lists else {}
        return index | dict(zip(map(str, lists["columns"]), columns.values(), strict=False))
    if names_prices(objects):  # pandas' "columns"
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
