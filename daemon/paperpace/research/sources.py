"""The bars that a replay or a sweep is given: files or a data frame, and which part of them."""

from collections.abc import Mapping
from pathlib import Path
from typing import Protocol, TypeAlias

from paperpace.bar_files import Selection, Series, read_series, series_from_frame
from paperpace.errors import InputError
from paperpace.research.moments import parse_moment
from paperpace.times import parse_duration


class DataFrame(Protocol):
    """Of pandas or polars."""

    @property
    def columns(self) -> object: ...


Source: TypeAlias = list[Path] | DataFrame


def read_source(source: Source, warmup_bars: int, selection: Selection) -> Series:
    if isinstance(source, list):
        return read_series(source, warmup_bars, selection)
    return series_from_frame(source, warmup_bars, selection)


def parse_selection(
    since: str | None, until: str | None, timeframe: str | None, columns: Mapping[str, str]
) -> Selection:
    """
    >>> chosen = parse_selection("2024", None, "4h", {})
    >>> chosen.since, chosen.period
    (1704067200000, 14400000)
    """
    try:
        period = None if timeframe is None else parse_duration(timeframe.strip())
        if period == 0:
            raise ValueError("a bar must have some length")
    except ValueError as error:
        raise InputError(f"--timeframe {timeframe!r:.40}: {error}") from None
    first, end = parse_moment("--since", since), parse_moment("--until", until)
    return Selection(columns, since=first, until=end, period=period)
