"""What the charts need of a run, gathered in one pass and in bounded memory."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from paperpace.results import Run
from paperpace.views.charts import phases
from paperpace.views.charts.palette import line_styles
from paperpace.views.charts.phases import Integers, Phases
from paperpace.views.charts.rows import charted_rows, longest_gaps
from paperpace_strategies.evaluation.evidence import interval
from paperpace_strategies.evaluation.scores import COIN_LOSS
from paperpace_strategies.experiment import Trace
from paperpace_strategies.features.bars import Bars
from paperpace_strategies.features.samples import Floats
from paperpace_strategies.trading.account import at_levels

FORECAST_STEP = 0.02
_MOST_ROWS = 40_000  # More than a year of 15-minute bars.
_ROWS_OF_ALL_STRATEGIES = 240_000  # This bounds the size of a report.
_WINDOWS = [step * 10**power for power in range(1, 8) for step in (1, 2, 5)]
_WINDOWS_IN_A_RUN = 12
_RIVALS = ("vs_coin", "vs_fixed")


class GroupMeans:
    """Running means by group."""

    def __init__(self, groups: int) -> None:
        self.counts, self.sums = np.zeros((2, groups))

    def add(self, groups: NDArray[np.integer], values: NDArray[Any]) -> None:
        """Leaves out what is in none of its groups."""
        size = len(self.counts)
        self.counts += np.bincount(groups, minlength=size)[:size]
        self.sums += np.bincount(groups, values, size)[:size]

    def means(self, fewest: int) -> Floats:
        return np.where(self.counts >= fewest, self.sums / np.maximum(self.counts, 1), np.nan)


class Curves:
    """One strategy's totals at the charted rows. They are NaN where it had failed."""

    def __init__(
        self, rows: Integers, window: int, groups: dict[str, Phases], alpha: float
    ) -> None:
        self._rows, self._rows_a_window_ago = rows, rows - window
        self._groups, self._alpha = groups, alpha
        self.gross, self.net, self.turnover, self.drift = np.full((4, len(rows)), np.nan)
        self.saved = {rival: np.full(len(rows), np.nan) for rival in _RIVALS}
        """The log loss saved so far."""
        self.margins = {rival: np.full(len(rows), np.nan) for rival in _RIVALS}
        self.skill_by = {name: GroupMeans(len(each.names)) for name, each in groups.items()}
        self.rises_by_forecast = GroupMeans(round(1 / FORECAST_STEP) + 1)
        self.first_live_bar: int | None = None
        self._moved, self._moved_a_window_ago = np.zeros((2, len(rows)))
        self._saved_a_window_ago = np.where(rows == window - 1, 0, np.nan)
        self._done = 0

    @property
    def recent_skill(self) -> Floats:
        """Over the bars that moved, among the last `window`."""
        saved: Floats = self.saved["vs_coin"] - self._saved_a_window_ago
        moved: Floats = self._moved - self._moved_a_window_ago
        moved[moved == 0] = np.nan
        return saved / moved

    def add(self, bars: Bars, trace: Trace) -> None:
        """Take the next scored bars, and the totals after each."""
        scores, stood = trace.scores, ~np.isnan(trace.scores["loss"])
        here, rows = self._among(self._rows, stood)
        self.gross[here] = at_levels(trace.account.take(rows))[:, 0]
        self.net[here] = trace.account["net"][rows]
        self.turnover[here] = trace.account["turnover"][rows]
        self.drift[here] = scores["standing"]["drift"][rows]
        self._moved[here] = scores["vs_coin"]["count"][rows]
        for rival in _RIVALS:
            evidence = scores[rival][rows]
            with np.errstate(divide="ignore", invalid="ignore"):
                mean, _, high = interval(evidence, self._alpha)
                self.margins[rival][here] = (high - mean) * evidence["count"]
            self.saved[rival][here] = np.where(evidence["count"], evidence["gain"], np.nan)

        later, rows = self._among(self._rows_a_window_ago, stood)
        self._saved_a_window_ago[later] = scores["vs_coin"]["gain"][rows]
        self._moved_a_window_ago[later] = scores["vs_coin"]["count"][rows]

        if self.first_live_bar is None and (live := stood & (scores["was_live"] > 0)).any():
            self.first_live_bar = int(bars["time"][live.argmax()])
        self._add_to_groups(bars, scores, stood)
        self._done += len(bars)

    def _among(self, rows: Integers, stood: NDArray[np.bool]) -> tuple[Integers, Integers]:
        """Which rows are among the next bars and had a forecast, and where among those they are."""
        which = np.arange(*np.searchsorted(rows, [self._done, self._done + len(stood)]))
        which = which[stood[rows[which] - self._done]]
        return which, rows[which] - self._done

    def _add_to_groups(self, bars: Bars, scores: NDArray[np.void], stood: NDArray[np.bool]) -> None:
        counted = np.flatnonzero(stood & (bars["close"] != bars["open"]))
        skills = COIN_LOSS - scores["loss"][counted]
        for name, means in self.skill_by.items():
            means.add(self._groups[name].of_bar[self._done + counted], skills)
        nearest = np.rint(scores["standing"]["probability"][counted] / FORECAST_STEP)
        self.rises_by_forecast.add(nearest.astype(int), (bars["close"] > bars["open"])[counted])


class Digest:
    """The run must have a scored bar."""

    def __init__(self, run: Run) -> None:
        self.summary = summary = run.summary
        scored = run.bars[summary.warmup_bars :]
        names = [name for name, strategy in summary.asked.items() if strategy.scored]
        most = min(_MOST_ROWS, _ROWS_OF_ALL_STRATEGIES // max(len(names), 1))
        self.rows = charted_rows(scored["time"], most)
        self.bars = scored[self.rows]
        self.gaps = longest_gaps(scored["time"], self.rows, run.period)
        self.styles = line_styles(summary.asked)
        self.window = max(w for w in _WINDOWS if w <= max(len(scored) / _WINDOWS_IN_A_RUN, 10))
        """How many bars the recent skill is over."""

        unit, calendar = phases.calendar(scored["time"])
        self.phases = {unit: calendar} | {
            name: phases.thirds(values[summary.warmup_bars :])
            for name, values in phases.conditions(run.bars["close"]).items()
        }

        alpha = run.plan.line_up().alpha
        self.curves = {name: Curves(self.rows, self.window, self.phases, alpha) for name in names}
        for bars, traces in run.traces(*names):
            for name, curves in self.curves.items():
                curves.add(bars, traces[name])
