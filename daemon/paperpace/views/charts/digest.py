"""A run of any length, boiled down to what charts can show."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from paperpace.results import Run
from paperpace.views.charts import phases
from paperpace.views.charts.figures import POINTS
from paperpace.views.charts.palette import Pen, pens
from paperpace.views.charts.phases import Groups, Integers, Means
from paperpace.views.charts.thinning import extremes
from paperpace_strategies.features.samples import Floats

_POINTS_IN_ALL = 8000  # For one chart's lines together, which bounds the size of a report.
_FEWEST_POINTS = 60
_WINDOWS = [step * 10**power for power in range(1, 8) for step in (1, 2, 5)]
_WINDOWS_IN_A_RUN = 12
_CALIBRATION_GROUPS = 10
_FEWEST_TO_CALIBRATE = 50


class Curve(NamedTuple):
    x: Integers | Floats
    y: Floats


class Evidence(NamedTuple):
    """The advantage over a rival: summed so far, with its bounds, and as means by phase."""

    time: Integers
    total: Floats
    low: Floats
    high: Floats
    by_phase: dict[str, Means]


class Track(NamedTuple):
    """One strategy's results."""

    pen: Pen
    vs_fixed: Evidence | None
    vs_coin: Evidence | None
    rolling_loss: Curve
    drift: Curve
    turnover: Curve
    gross: Curve
    net: Curve
    calibration: Curve


@dataclass(init=False)
class Digest:
    tracks: dict[str, Track]
    """Of the strategies that have scored a bar."""
    buy_and_hold: Curve
    window: int
    """How many bars the rolling loss is over."""
    groups: dict[str, Groups]
    """By each of `conditions`, by `since CONDITION` and by the `calendar_unit`."""
    conditions: list[str]
    calendar_unit: str
    live_from: int | None

    def __init__(self, run: Run) -> None:
        """The run must have a scored bar."""
        scored = run.bars[run.summary.warmup_bars :]
        self._time = np.ascontiguousarray(scored["time"])
        self._moved = scored["close"] != scored["open"]
        self._points = max(min(POINTS, _POINTS_IN_ALL // len(run.forecasts)), _FEWEST_POINTS)
        self.window = max(w for w in _WINDOWS if w <= max(len(scored) / _WINDOWS_IN_A_RUN, 10))
        self.buy_and_hold = self._curve(np.log(scored["close"] / scored["open"][0]))

        conditions = phases.conditions(run.bars)
        self.conditions = list(conditions)
        self.calendar_unit, calendar = phases.calendar(self._time)
        self.groups = {self.calendar_unit: calendar}
        for name, values in conditions.items():
            self.groups[name] = phases.thirds(values[-len(scored) :])
            self.groups[f"since {name}"] = phases.since_change(self.groups[name])

        self.live_from = None
        self.tracks = {
            name: self._track(run, name, pen)
            for name, pen in pens(run.summary.strategies).items()
            if run.summary.strategies[name].scored
        }

    def _track(self, run: Run, name: str, pen: Pen) -> Track:
        frame, strategies = run.frame(name), run.summary.strategies
        if len(live := frame["time"].filter(frame["live"])):
            self.live_from = min(live[0], self.live_from or live[0])

        def column(key: str) -> Floats:
            return frame[key].cast(float).to_numpy()

        def evidence(rival: str, counted: NDArray[np.bool]) -> Evidence | None:
            bounds = (column(f"{rival}_{key}") for key in ("advantage", "low", "high"))
            return self._evidence(counted, *bounds) if counted.any() else None

        twin = strategies[name].twin
        return Track(
            pen,
            evidence("vs_fixed", np.arange(len(frame)) < (strategies[twin].scored if twin else 0)),
            evidence("vs_coin", self._moved[: len(frame)]),
            rolling_loss=self._curve(frame["log_loss"].rolling_mean(self.window).to_numpy()),
            drift=self._curve(column("parameter_drift")),
            turnover=self._curve(column("turnover")),
            gross=self._curve(column("gross_log_return")),
            net=self._curve(column("net_log_return")),
            calibration=_calibration(column("probability"), column("up")),
        )

    def _evidence(
        self, counted: NDArray[np.bool], mean: Floats, low: Floats, high: Floats
    ) -> Evidence:
        count = counted.cumsum()
        total = np.nan_to_num(mean) * count
        gains = np.where(counted, np.diff(total, prepend=0), np.nan)
        kept = extremes(np.where(counted, total, np.nan), self._points // 3)  # It has three lines.
        return Evidence(
            self._time[kept],
            total[kept],
            low[kept] * count[kept],
            high[kept] * count[kept],
            {name: phases.means(groups, gains) for name, groups in self.groups.items()},
        )

    def _curve(self, values: Floats) -> Curve:
        kept = extremes(values, self._points)
        return Curve(self._time[kept], values[kept])


def _calibration(forecasts: Floats, up: Floats) -> Curve:
    """The share of bars that rose, against the mean forecast, in groups of equal size."""
    count = min(_CALIBRATION_GROUPS, max(len(up) // _FEWEST_TO_CALIBRATE, 1))
    group = np.searchsorted(np.quantile(forecasts, np.arange(1, count) / count), forecasts)
    bars, said, rose = (np.bincount(group, weights) for weights in (None, forecasts, up))
    return Curve(said[bars > 0] / bars[bars > 0], rose[bars > 0] / bars[bars > 0])
