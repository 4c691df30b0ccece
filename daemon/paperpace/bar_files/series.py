"""Bars in time order, and the ways to select among them."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from paperpace.bar_files.piece import Selection
from paperpace.bar_files.timeframe import lateness
from paperpace.errors import InputError
from paperpace.times import DAY, format_duration, format_time
from paperpace_strategies.features.bars import Bars

_FIRST_MONDAY = 4 * DAY  # Exchanges begin their weeks on Monday.
_LARGEST_JUMP = 5


class Series(NamedTuple):
    """`period` is a bar's length in milliseconds: 0 for a lone bar."""

    bars: Bars
    period: int
    columns: Mapping[str, NDArray[np.float64]] = {}  # The extra ones, with a value for each bar.
    notes: Sequence[str] = ()  # What was dropped or assumed.

    def gaps(self) -> NDArray[np.int64]:
        """How many bars are missing after each bar but the last."""
        steps = np.diff(self.bars["time"])
        missing: NDArray[np.int64] = (steps + self.period // 2) // (self.period or 1) - 1
        return missing

    def at(self, rows: slice | NDArray[np.intp]) -> "Series":
        columns = {name: values[rows] for name, values in self.columns.items()}
        return self._replace(bars=self.bars[rows], columns=columns)

    def selected(self, name: str, selection: Selection, warm_up: int) -> "Series":
        series = self._resampled(name, selection.period) if selection.period else self
        times, since, until = series.bars["time"], selection.since, selection.until

        def index(time: int, end: int) -> int:
            from_end = times[end - 1] + series.period if time < 0 and end else 0
            return int(times.searchsorted(from_end + time))

        end = len(times) if until is None else index(until, len(times))
        start = 0 if since is None else index(since, end)
        if start >= end:
            raise InputError(f"{name}: no bar is in that range; it has {self.described()}")
        if end < warm_up:
            raise InputError(
                f"{name}: too few bars: found {end}, need {warm_up} "
                "for the warm-up; add bars, or lower experiment.warmup_samples"
            )
        return series.at(slice(max(start - warm_up, 0), end))

    def continuous(self, name: str) -> "Series":
        """Refuse a split or a reused ticker, which an account would book as a return."""
        opens, closes = self.bars["open"][1:], self.bars["close"][:-1]
        jumps = (opens >= _LARGEST_JUMP * closes) | (closes >= _LARGEST_JUMP * opens)
        for index in np.flatnonzero(jumps)[-1:]:
            raise InputError(
                f"{name}: the price jumps from {closes[index]:g} to {opens[index]:g} at "
                f"{format_time(self.bars['time'][index + 1])}, as after a split; "
                "use adjusted prices, or only the bars before or after that"
            )
        return self

    def on_grid(self) -> "Series":
        """Undo late opens and the hour of daylight saving, as the experiment requires."""
        if not self.period or not (np.diff(self.bars["time"]) % self.period).any():
            return self
        bars, places = self.bars.copy(), np.arange(len(self.bars))
        times = bars["time"] - lateness(bars["time"], self.period)
        missing = (times - times[0] + self.period // 2) // self.period - places
        bars["time"] = times[0] + self.period * (places + np.maximum.accumulate(missing))
        return self._replace(bars=bars)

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

    def _resampled(self, name: str, period: int) -> "Series":
        if period == self.period:
            return self
        times = self.bars["time"] - lateness(self.bars["time"], self.period or 1)
        into = (times - (0 if period % (7 * DAY) else _FIRST_MONDAY)) % period
        if not self.period or period % self.period or (into + self.period > period).any():
            wanted = f"bars of {format_duration(period)} on UTC boundaries"
            raise InputError(f"{name}: {wanted} cannot be made of its {self.described()}")
        opens = times - into
        firsts = np.flatnonzero(np.diff(opens, prepend=opens[0] - 1))
        series = self.at(np.append(firsts[1:], len(opens)) - 1)  # As each bar's last part has it.
        series.bars["time"], series.bars["open"] = opens[firsts], self.bars["open"][firsts]
        for column, join in (("high", np.maximum), ("low", np.minimum), ("volume", np.add)):
            series.bars[column] = join.reduceat(self.bars[column], firsts)
        whole = slice(int(into[0] > 0), -1 if into[-1] + self.period < period else None)
        return series.at(whole)._replace(period=period)
