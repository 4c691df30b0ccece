"""Merging pieces into one series, and refusing those that are not of one."""

import re
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
import polars as pl
from numpy.typing import NDArray

from paperpace.bar_files.piece import Piece, parse_piece, plain_symbol, read_pieces
from paperpace.bar_files.table import Table
from paperpace.bar_files.timeframe import first_misfit, infer_period
from paperpace.errors import InputError
from paperpace.times import DAY, format_duration, format_time
from paperpace_strategies.features.bars import Bars, joined

_TELLING_BARS = 20  # Fewer might be far apart by chance.
# As Binance, freqtrade, Kraken and MetaTrader 5 name their files.
_SYMBOL_IN_NAME = re.compile(r"([A-Z0-9_]{5,}?)(-\d+[smhdw]\b|_\d+\.csv|_[MHDW]\d+_)")
_ADVICE = "give pieces of one series"


class Series(NamedTuple):
    """Bars in time order, and their length in milliseconds: 0 for a lone bar."""

    bars: Bars
    period: int

    def gaps(self) -> NDArray[np.int64]:
        """How many bars are missing after each bar but the last."""
        steps = np.diff(self.bars["time"])
        missing: NDArray[np.int64] = (steps + self.period // 2) // (self.period or 1) - 1
        return missing

    def on_grid(self) -> "Series":
        """Undo the hour by which daylight saving moves bars, as the experiment requires."""
        times = self.bars["time"]
        if not self.period or not (np.diff(times) % self.period).any():
            return self
        bars, places = self.bars.copy(), np.arange(len(times))
        missing = (times - times[0] + self.period // 2) // self.period - places
        bars["time"] = times[0] + self.period * (places + np.maximum.accumulate(missing))
        return Series(bars, self.period)

    def described(self) -> str:
        times, gaps = self.bars["time"], self.gaps()
        if len(times) == 1:
            return f"one bar, at {format_time(times[0])}"
        span = (
            f"{len(times):,} bars of {format_duration(self.period)} "
            f"from {format_time(times[0])} to {format_time(times[-1])}"
        )
        if not gaps.any():
            return f"{span}; no gaps"
        return (
            f"{span}; {gaps.sum():,} missing (gaps: {(gaps > 0).sum():,}; "
            f"the longest is {gaps.max():,} after {format_time(times[gaps.argmax()])})"
        )


def read_series(paths: Sequence[Path], at_least: int, *, on_grid: bool = True) -> Series:
    """Merge the files' rows in time order, keeping one of each repeated bar."""
    pieces = [piece for path in paths for piece in read_pieces(path)]
    series = _merged(", ".join(map(str, paths)), pieces, at_least)
    return series.on_grid() if on_grid else series


def series_from_frame(frame: pl.DataFrame, at_least: int) -> Series:
    """Read a data frame as if it were a file."""
    name = "the data frame"
    return _merged(name, [parse_piece(Table.of(name, frame.lazy()))], at_least).on_grid()


class _Pile:
    """The pieces end to end, with the way back from a bar to its row."""

    def __init__(self, pieces: list[Piece]) -> None:
        self.pieces = pieces
        self.starts = np.cumsum([0, *(len(piece.bars) for piece in pieces)])
        self.bars = pieces[0].bars if len(pieces) == 1 else joined(*(p.bars for p in pieces))

    def piece_of(self, indices: NDArray[np.intp]) -> NDArray[np.intp]:
        return np.searchsorted(self.starts, indices, side="right") - 1

    def place(self, index: int) -> str:
        number = int(self.piece_of(np.array([index]))[0])
        return self.pieces[number].place(index - self.starts[number])


def _merged(name: str, pieces: list[Piece], at_least: int) -> Series:
    if not (pieces := [piece for piece in pieces if len(piece.bars)]):
        raise InputError(f"{name}: found no bars")
    _check_symbols(pieces)
    _check_timeframes(pieces)
    pile = _Pile(pieces)
    bars, order = _each_once(pile)
    steps = np.diff(bars["time"])
    period = infer_period(steps)
    if misfit := first_misfit(steps, period):
        raise InputError(f"{pile.place(order[misfit[0] + 1])}: {misfit[1]}")
    if len(pieces) > 1:
        _check_seams(pile, bars, order)
    if len(bars) < at_least:
        raise InputError(
            f"{name}: too few bars: found {len(bars)}, need {at_least} "
            "for the warm-up; add bars, or lower experiment.warmup_samples"
        )
    return Series(bars, period)


def _each_once(pile: _Pile) -> tuple[Bars, NDArray[np.intp]]:
    """Give the bars in time order, and where in the pile each was."""
    bars, times = pile.bars, pile.bars["time"]
    if (times[1:] > times[:-1]).all():
        return bars, np.arange(len(bars))
    order = np.argsort(times, kind="stable")
    repeats = np.flatnonzero(np.diff(times[order]) == 0)
    if len(clashes := repeats[bars[order[repeats]] != bars[order[repeats + 1]]]):
        one, other = order[clashes[0] : clashes[0] + 2]
        raise InputError(
            f"{pile.place(other)}: the bar at {format_time(times[one])} "
            f"differs from that in {pile.place(one)}"
        )
    order = np.delete(order, repeats)
    return bars.take(order), order


def _check_symbols(pieces: list[Piece]) -> None:
    """Sources spell a symbol differently, so what files hold is not compared with their names."""
    stated = [(piece, piece.symbol) for piece in pieces if piece.symbol]
    matches = [(piece, _SYMBOL_IN_NAME.match(Path(piece.origin.name).name)) for piece in pieces]
    for symbols in (stated, [(piece, match[1]) for piece, match in matches if match]):
        for piece, symbol in symbols:
            first, expected = symbols[0]
            if plain_symbol(symbol) != plain_symbol(expected):
                cause = (
                    f"its symbol is {symbol!r:.40}, but {first.origin.name} has {expected!r:.40}"
                )
                raise piece.origin.error(f"{cause}; {_ADVICE}")


def _check_timeframes(pieces: list[Piece]) -> None:
    telling = [piece for piece in pieces if len(piece.bars) >= _TELLING_BARS and len(pieces) > 1]
    periods = [infer_period(np.diff(np.sort(piece.bars["time"]))) for piece in telling]
    for piece, period in zip(telling, periods, strict=True):
        if period and period != (shortest := min(filter(None, periods))):
            raise piece.origin.error(
                f"its timeframe is {format_duration(period)}, "
                f"but other files have {format_duration(shortest)}; {_ADVICE}"
            )


def _check_seams(pile: _Pile, bars: Bars, order: NDArray[np.intp]) -> None:
    """Few files say their symbol, but a price that doubles just between two gives it away."""
    jumps = abs(np.log(bars["open"][1:] / bars["close"][:-1]))
    seams = np.diff(pile.piece_of(order)) != 0
    usual = max(np.log(2), jumps[~seams].max(initial=0))
    soon = np.diff(bars["time"]) <= 7 * DAY
    if len(strange := np.flatnonzero(seams & soon & (jumps > usual))):
        before, after = strange[0], strange[0] + 1
        raise InputError(
            f"{pile.place(order[after])}: it opens at {bars['open'][after]:g}, but "
            f"{pile.place(order[before])} closed at {bars['close'][before]:g}, "
            f"so the symbols seem to differ; {_ADVICE}"
        )
