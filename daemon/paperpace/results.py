"""A finished run, from a replay or a journal, and its results bar by bar."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, Protocol, TypeAlias

import numpy as np
from numpy.typing import NDArray

from paperpace.errors import InputError
from paperpace_strategies.choices import unknown
from paperpace_strategies.evaluation.evidence import interval
from paperpace_strategies.evaluation.forecasts import Forecasts
from paperpace_strategies.evaluation.scores import SCORES
from paperpace_strategies.evaluation.summary import Interval, Summary
from paperpace_strategies.experiment import Experiment, Trace
from paperpace_strategies.features.bars import PIECE, Bars, slices
from paperpace_strategies.features.base import Columns
from paperpace_strategies.features.samples import labels, moves
from paperpace_strategies.plan.plan import Plan
from paperpace_strategies.trading.account import ACCOUNT, at_levels
from paperpace_strategies.trading.facts import NO_FACTS, Facts

if TYPE_CHECKING:
    import polars as pl

Column: TypeAlias = NDArray[Any]

PER_BAR: Mapping[str, Callable[[Trace], Column]] = {
    "probability": lambda trace: trace.scores["standing"]["probability"],
    "live": lambda trace: trace.scores["was_live"] > 0,
    "log_loss": lambda trace: trace.scores["loss"],
    "position": lambda trace: trace.account["position"].astype(np.int8),
    "parameter_drift": lambda trace: trace.scores["standing"]["drift"],
    "turnover": lambda trace: trace.account["turnover"],
    "gross_log_return": lambda trace: at_levels(trace.account)[:, 0],
    "net_log_return": lambda trace: trace.account["net"],
}
"""The columns that frames and exports have for a strategy."""

NO_TRACE = Trace(np.empty(0, SCORES), np.empty(0, ACCOUNT))
_READ_AT_ONCE = 8 * PIECE


class ForecastSource(Protocol):
    """An array of forecasts, or what reads a part of one from the disk. `[:]` gives them all."""

    def __getitem__(self, span: slice, /) -> Forecasts: ...


def recorded_pieces(
    followed: Bars, sources: Mapping[str, ForecastSource]
) -> Iterator[tuple[Bars, dict[str, Forecasts]]]:
    """The bars from the last of the warm-up on, a piece at a time, and the forecasts after them."""
    for start in range(0, len(followed), _READ_AT_ONCE):
        span = slice(start, start + _READ_AT_ONCE)
        read = _each(sources, span)
        for piece in slices(len(followed[span])):
            yield followed[span][piece], _each(read, piece)


def _each(sources: Mapping[str, ForecastSource], span: slice) -> dict[str, Forecasts]:
    return {name: source[span] for name, source in sources.items()}


@dataclass(frozen=True, repr=False)
class Run:
    plan: Plan
    period: int
    """The length of a bar in milliseconds."""
    bars: Bars
    """All of them, the warm-up included."""
    forecasts: Mapping[str, ForecastSource]
    """By strategy, one after each bar from the last of the warm-up on."""
    summary: Summary
    columns: Columns = field(default_factory=dict)
    """Those of the bar file that features read."""
    facts: Facts = NO_FACTS
    """What happened to the forward accounts. A replay has none."""

    def __repr__(self) -> str:
        return f"<Run of {self.summary.scored:,} scored bars: {self.summary.conclusion}>"

    @property
    def runnable(self) -> Plan | None:
        """The plan, unless it needs code that the user's settings do not name, or is missing."""
        try:
            self.plan.check()
        except ValueError:
            return None
        return self.plan

    def traces(self, *strategies: str) -> Iterator[tuple[Bars, dict[str, Trace]]]:
        """The scored bars a piece at a time, with the totals of all strategies, or those named.

        A trace has a row for each bar. Its loss is NaN where a failed strategy had no forecast.
        """
        for name in map(str, strategies):
            if name not in self.forecasts:
                raise InputError(unknown("strategy", name, self.forecasts))
        names = strategies or [*self.forecasts]
        experiment = Experiment(self.plan, self.period, line_up=self.plan.line_up().only(names))
        sources = {name: self.forecasts[name] for name in experiment.line_up}
        followed, unscored = self.bars[self.summary.warmup_bars - 1 :], 1
        for bars, forecasts in recorded_pieces(followed, sources):
            traces = experiment.score(bars, forecasts, names)
            if len(bars) > unscored:
                yield (
                    bars[unscored:],
                    {n: _rows(t, slice(unscored, None)) for n, t in traces.items()},
                )
            unscored = 0

    def frame(self, *strategies: str) -> "pl.DataFrame":
        """A row for each scored bar of each strategy, or of those named, strategy by strategy.

        `time` is the bar's open in Unix milliseconds. `probability`, `position` and
        `parameter_drift` are those that stood during the bar, and `live` says whether they were
        known before it ended. `up` and `log_loss` are the bar's own. The rest are totals so far.
        """
        import polars as pl

        alpha, names = self.plan.line_up().alpha, pl.Enum(list(self.forecasts))
        pieces = {
            name: [_columns(self.bars[:0], NO_TRACE, alpha)]
            for name in strategies or self.forecasts
        }
        for bars, traces in self.traces(*strategies):
            for name, trace in traces.items():
                scored = ~np.isnan(trace.scores["loss"])
                pieces[name].append(_columns(bars[scored], _rows(trace, scored), alpha))
        frames = (
            pl.concat(map(pl.DataFrame, own)).insert_column(
                1, pl.lit(name, names).alias("strategy")
            )
            for name, own in pieces.items()
        )
        return pl.concat(frames).fill_nan(None)


def _rows(trace: Trace, rows: slice | NDArray[np.bool]) -> Trace:
    return Trace(trace.scores[rows], trace.account[rows])


def _columns(bars: Bars, trace: Trace, alpha: float) -> dict[str, Column]:
    columns = {"time": bars["time"], "up": labels(moves(bars)) > 0}
    columns |= {key: column(trace) for key, column in PER_BAR.items()}
    for rival in ("vs_fixed", "vs_coin", "vs_rival"):
        with np.errstate(divide="ignore", invalid="ignore"):
            bounds = interval(trace.scores[rival], alpha)
        for key, values in zip(Interval.model_fields, bounds, strict=True):
            columns[f"{rival}_{key}"] = np.where(trace.scores[rival]["count"], values, np.nan)
    return columns
