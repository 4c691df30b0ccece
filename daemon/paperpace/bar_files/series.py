"""Bars in time order, and the ways to select among them."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from paperpace.bar_files.piece import Selection
from paperpace.bar_files.timeframe import lateness
from paperpace.errors import InputError
from paperpace.times import DAY, format_duration, format_time
from paperpace_strategies.features.bars import PIECE, Bars, jumps

_FIRST_MONDAY = 4 * DAY  # Exchanges begin their weeks on Monday.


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

    def for_experiment(self, name: str, selection: Selection, warm_up: int) -> "Series":
        """The selected bars, after as much of the warm-up as there is before them."""
        series = self._resampled(name, selection.period) if selection.period else self
        times, since, until = series.bars["time"], selection.since, selection.until

        def index(time: int) -> int:
            from_end = times[-1] + series.period if time < 0 and len(times) else 0
            return int(times.searchsorted(from_end + time))

        end = len(times) if until is None else index(until)
        if (start := 0 if since is None else index(since)) >= end:
            raise InputError(f"{name}: no bar is in that range; it has {self.described()}")
        first = max(start - warm_up, 0)
        for jump in jumps(self.bars)[::-1]:  # An account would book one as a return.
            before, after = self.bars[jump - 1 : jump + 1]
            if times[start] < after["time"] < times[end - 1] + series.period:
                raise InputError(
                    f"{name}: the price jumps from {before['close']:g} to {after['open']:g} at "
                    f"{format_time(after['time'])}, as after a split; "
                    "use adjusted prices, or keep to one side with --since or --until"
                )
            if after["time"] <= times[start]:
                first = max(first, int(times.searchsorted(after["time"])))
        if end - first < warm_up:
            raise InputError(
                f"{name}: too few bars: found {end - first}, need {warm_up} "
                "for the warm-up; add bars, or lower experiment.warmup_samples"
            )
        series = series.at(slice(first, end))
        for column, values in series.columns.items():
            if np.isnan(values).all():  # It would count as 0, and so as an idea that did not help.
                raise InputError(f"{name}: the column {column!r} has no value for these bars")
        return series.on_grid()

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
            raise InputError(
                f"{name}: {wanted} cannot be made of its {self.described()}; "
                "choose a timeframe that holds a whole number of its bars"
            )
        if self._is_heikin_ashi():  # Joined, they still flatter, and the opens no longer show it.
            raise InputError(
                f"{name}: the opens show that these are Heikin-Ashi bars, whose prices are "
                "averages that nobody could trade at; use the market's own bars"
            )
        opens = times - into
        firsts = np.flatnonzero(np.diff(opens, prepend=opens[0] - 1))
        series = self.at(np.append(firsts[1:], len(opens)) - 1)  # As each bar's last part has it.
        series.bars["time"], series.bars["open"] = opens[firsts], self.bars["open"][firsts]
        for column, join in (("high", np.maximum), ("low", np.minimum), ("volume", np.add)):
            series.bars[column] = join.reduceat(self.bars[column], firsts)
        whole = slice(int(into[0] > 0), -1 if into[-1] + self.period < period else None)
        return series.at(whole)._replace(period=period)

    def _is_heikin_ashi(self) -> bool:
        from paperpace_strategies.evaluation.progress import BarCounts
        from paperpace_strategies.plan.settings import ExperimentSettings

        counts = BarCounts(ExperimentSettings(), self.period)
        counts.add(self.at(slice(PIECE)).on_grid().bars)
        return counts.progress().heikin_ashi
