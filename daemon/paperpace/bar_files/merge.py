"""Merging pieces into one series, and refusing those that are not of one."""

import re
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from paperpace.bar_files.names import plain
from paperpace.bar_files.piece import Piece
from paperpace.bar_files.series import Series
from paperpace.bar_files.timeframe import first_misfit, infer_period, lateness, unfinished
from paperpace.errors import InputError
from paperpace.times import DAY, SECOND, format_duration, format_time
from paperpace_strategies.features.bars import PIECE, Bars, first_fault, joined

_TELLING_BARS = 20  # Fewer might be far apart by chance.
# As Binance, freqtrade, Kraken and MetaTrader 5 name their files.
_SYMBOL_IN_NAME = re.compile(r"([A-Z0-9_]{5,}?)(-\d+[smhdw]\b|_\d+\.csv|_[MHDW]\d+_)")
_ADVICE = "give pieces of one series"


class _Sources:
    """The way back to a bar's row from its index in the pieces end to end."""

    def __init__(self, pieces: list[Piece]) -> None:
        self._pieces = pieces
        self._starts = np.cumsum([0, *(len(piece.bars) for piece in pieces)])

    def piece_of(self, indices: NDArray[np.intp]) -> NDArray[np.intp]:
        return np.searchsorted(self._starts, indices, side="right") - 1

    def place(self, index: int) -> str:
        number = int(self.piece_of(np.array([index]))[0])
        piece = self._pieces[number]
        return piece.origin.place(piece.rows[index - self._starts[number]])


def merged(name: str, pieces: list[Piece]) -> Series:
    """Put the rows in time order, keeping one of each repeated bar."""
    if not (pieces := [_at_opens(piece) for piece in pieces if len(piece.bars)]):
        raise InputError(f"{name}: found no bars")
    _check_symbols(pieces)
    _check_timeframes(pieces)
    sources = _Sources(pieces)
    bars = pieces[0].bars if len(pieces) == 1 else joined(*(piece.bars for piece in pieces))
    extras = {key: np.concatenate([p.extras[key] for p in pieces]) for key in pieces[0].extras}
    for start in range(0, len(bars), PIECE):
        if fault := first_fault(bars[start : start + PIECE]):
            raise InputError(f"{sources.place(start + fault[0])}: {fault[1]}")
    # Many pieces are apt to have the same note, which is given for the first.
    notes = {note: piece.origin.name for piece in pieces[::-1] for note in piece.notes}

    order = _each_once(sources, bars, extras)
    period = infer_period(np.diff(times := bars["time"][order]))
    cut = unfinished(times, period, lasts=[piece.bars["time"].max() for piece in pieces])
    if len(cut):
        notes["dropped a last bar that is off the grid"] = sources.place(order[cut[0]])
        order, times = np.delete(order, cut), np.delete(times, cut)
    if len(late := np.flatnonzero(delays := lateness(times, period))):
        notes[f"bars that open a little late: {len(late):,}"] = sources.place(order[late[0]])
        times -= delays
    if misfit := first_misfit(np.diff(times), period):
        raise InputError(f"{sources.place(order[misfit[0] + 1])}: {misfit[1]}")

    series = Series(bars, period, extras, [f"{place}: {note}" for note, place in notes.items()])
    if len(order) < len(bars) or (order[1:] < order[:-1]).any():
        series = series.at(order)
    if len(pieces) > 1:
        _check_seams(sources, series.bars, order)
    return series


def _at_opens(piece: Piece) -> Piece:
    """Times that end in 59 or 59.999 are a bar's last instant, whatever their column is called."""
    times = piece.bars["time"]
    if (times % SECOND == SECOND - 1).all() or (times // SECOND % 60 == 59).all():
        times += SECOND - times % SECOND
    elif not piece.at_close:
        return piece
    if not (period := infer_period(np.diff(np.sort(times)))):
        raise piece.origin.error("its time is a bar's close, and one bar does not show its open")
    times -= period
    return piece._replace(notes=[*piece.notes, "its times are closes, and were moved to the opens"])


def _each_once(
    sources: _Sources, bars: Bars, extras: dict[str, NDArray[np.float64]]
) -> NDArray[np.intp]:
    order = np.argsort(bars["time"], kind="stable")
    repeats = np.flatnonzero(np.diff(bars["time"][order]) == 0)
    ones, others = order[repeats], order[repeats + 1]
    same = [np.isclose(extra[ones], extra[others], 0, 0, True) for extra in extras.values()]
    for clash in np.flatnonzero(~np.all([bars[ones] == bars[others], *same], axis=0))[:1]:
        raise InputError(
            f"{sources.place(others[clash])}: the bar at {format_time(bars['time'][ones[clash]])} "
            f"differs from that in {sources.place(ones[clash])}"
        )
    return np.delete(order, repeats)


def _check_symbols(pieces: list[Piece]) -> None:
    """Sources spell a symbol differently, so what files hold is not compared with their names."""
    stated = [(p.origin, p.symbol) for p in pieces if p.symbol]
    matches = [(p.origin, _SYMBOL_IN_NAME.match(Path(p.origin.name).name)) for p in pieces]
    for symbols in (stated, [(origin, match[1]) for origin, match in matches if match]):
        for origin, symbol in symbols:
            first, expected = symbols[0]
            if plain(symbol) != plain(expected):
                cause = f"its symbol is {symbol!r:.40}, but {first.name} has {expected!r:.40}"
                raise origin.error(f"{cause}; {_ADVICE}")


def _check_timeframes(pieces: list[Piece]) -> None:
    telling = [piece for piece in pieces if len(piece.bars) >= _TELLING_BARS and len(pieces) > 1]
    periods = [infer_period(np.diff(np.sort(piece.bars["time"]))) for piece in telling]
    for piece, period in zip(telling, periods, strict=True):
        if period and period != (shortest := min(filter(None, periods))):
            raise piece.origin.error(
                f"its timeframe is {format_duration(period)}, "
                f"but other files have {format_duration(shortest)}; {_ADVICE}"
            )


def _check_seams(sources: _Sources, bars: Bars, order: NDArray[np.intp]) -> None:
    """Few files say their symbol, but a price that doubles just between two gives it away."""
    jumps = abs(np.log(bars["open"][1:] / bars["close"][:-1]))
    seams = np.diff(sources.piece_of(order)) != 0
    usual = max(np.log(2), jumps[~seams].max(initial=0))
    soon = np.diff(bars["time"]) <= 7 * DAY
    for before in np.flatnonzero(seams & soon & (jumps > usual))[:1]:
        raise InputError(
            f"{sources.place(order[before + 1])}: it opens at {bars['open'][before + 1]:g}, but "
            f"{sources.place(order[before])} closed at {bars['close'][before]:g}, "
            f"so the symbols seem to differ; {_ADVICE}"
        )
