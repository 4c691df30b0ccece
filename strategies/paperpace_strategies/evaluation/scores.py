"""How good a strategy's forecasts were. It needs only the bars and the forecasts.

Every total grows one term at a time, in order, so it cannot depend on how bars are split.
"""

import math
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from paperpace_strategies.compiled import kernel
from paperpace_strategies.evaluation.evidence import EVIDENCE, weigh
from paperpace_strategies.evaluation.forecasts import FORECAST, Forecasts, log_loss
from paperpace_strategies.features.bars import Bars
from paperpace_strategies.features.samples import Floats, labels, moves
from paperpace_strategies.state import Stateful

COIN_LOSS = math.log(2)
_SUMS = np.dtype(
    [("count", np.int64), ("log_loss", np.float64), ("brier", np.float64), ("correct", np.int64)]
)
SCORES = np.dtype(
    [
        ("standing", FORECAST),
        # The last bar. Its loss is NaN if no forecast stood for it.
        ("loss", np.float64),
        ("was_live", np.int64),
        # Sums over all bars, those that moved, and those forecast before they ended.
        *((name, _SUMS) for name in ("all", "moved", "live")),
        *((name, EVIDENCE) for name in ("vs_coin", "vs_fixed", "vs_rival", "live_vs_coin")),
    ]
)
_NO_TRACE = np.empty(0, SCORES)


class Outcomes(NamedTuple):
    """What some bars did."""

    ends: NDArray[np.int64]
    moves: Floats
    labels: Floats

    @classmethod
    def of(cls, bars: Bars, period: int) -> Self:
        each = moves(bars)
        return cls(bars["time"] + period, each, labels(each))


NO_GRADES: Floats = np.empty((0, 2))


class Scorecard(Stateful):
    """Holds each forecast until the next bar comes, so what is scored is what was published."""

    saved = ("_totals",)

    def __init__(self) -> None:
        self.clear()

    def clear(self) -> None:
        self._totals = np.zeros(1, SCORES)
        self._totals["standing"]["probability"] = np.nan

    @property
    def totals(self) -> np.void:
        """A `SCORES` record."""
        totals: np.void = self._totals[0]
        return totals

    def grade(self, outcomes: Outcomes, forecasts: Forecasts) -> Floats:
        """For each bar, the log loss and the logit of the forecast that stood for it."""
        if len(forecasts) != len(outcomes.labels):
            raise ValueError("each bar needs the forecast that was made after it")
        return _grade(self._totals, forecasts, outcomes.labels)

    def add(
        self, outcomes: Outcomes, forecasts: Forecasts, grades: tuple[Floats, ...], trace: bool
    ) -> NDArray[np.void]:
        """Add its own, its twin's and its rival's grades. `trace` gives the totals at each bar."""
        traced = np.empty(len(forecasts), SCORES) if trace else _NO_TRACE
        own, twin, rival = grades
        _add(self._totals, *outcomes, forecasts, own, twin, rival, traced)
        return traced


def mean(sums: np.void, name: str) -> float | None:
    return float(sums[name] / sums["count"]) if sums["count"] else None


@kernel
def _grade(state: NDArray[np.void], forecasts: Forecasts, labels: Floats) -> Floats:
    grades, forecast = np.empty((len(labels), 2)), state[0]["standing"]["probability"]
    for i in range(len(labels)):
        grades[i, 0] = log_loss(forecast, labels[i])
        grades[i, 1] = math.log(forecast / (1 - forecast))
        forecast = forecasts[i]["probability"]
    return grades


@kernel
def _add(
    state: NDArray[np.void],
    ends: NDArray[np.int64],
    moves: Floats,
    labels: Floats,
    forecasts: Forecasts,
    own: Floats,
    twin: Floats,
    rival: Floats,
    trace: NDArray[np.void],
) -> None:
    totals = state[0]
    standing = totals["standing"]
    for i in range(len(labels)):
        forecast, label, loss, logit = standing["probability"], labels[i], own[i, 0], own[i, 1]
        live = standing["made"] < ends[i]
        totals["loss"], totals["was_live"] = loss, live
        if not math.isnan(loss):
            _sum(totals["all"], forecast, label, loss)
            if live:
                _sum(totals["live"], forecast, label, loss)
            if len(twin):
                weigh(totals["vs_fixed"], twin[i, 0] - loss, logit - twin[i, 1])
        # On a thin market, learning only that most bars are flat would otherwise look like skill.
        if not math.isnan(loss) and moves[i]:
            _sum(totals["moved"], forecast, label, loss)
            weigh(totals["vs_coin"], COIN_LOSS - loss, logit)
            if live:
                weigh(totals["live_vs_coin"], COIN_LOSS - loss, logit)
            if len(rival):
                weigh(totals["vs_rival"], rival[i, 0] - loss, logit - rival[i, 1])
        if len(trace):
            trace[i] = totals
        standing["probability"] = forecasts[i]["probability"]
        standing["drift"], standing["made"] = forecasts[i]["drift"], forecasts[i]["made"]


@kernel
def _sum(sums: np.void, forecast: float, label: float, loss: float) -> None:
    sums["count"] += 1
    sums["log_loss"] += loss
    sums["brier"] += (forecast - label) ** 2
    sums["correct"] += (forecast >= 0.5) == (label == 1)
