"""The half of a strategy that keeps score. It needs only the bars and the forecasts.

Every total grows one term at a time, in order, so it cannot depend on how bars are split.
"""

import math

import numpy as np
from numpy.typing import NDArray

from paperpace_strategies.compiled import kernel
from paperpace_strategies.evaluation.evidence import EVIDENCE, weigh
from paperpace_strategies.evaluation.forecasts import NO_FORECASTS, Forecasts
from paperpace_strategies.evaluation.scores import COIN_LOSS, SCORES, log_loss, score
from paperpace_strategies.features.bars import Bars
from paperpace_strategies.state import Stateful
from paperpace_strategies.trading.account import ACCOUNT, Rule, settle

TOTALS = np.dtype(
    [
        # The standing forecast, and the frozen twin's. NaN where there is none.
        ("probability", np.float64),
        ("drift", np.float64),
        ("made", np.int64),
        ("twin", np.float64),
        # The last bar scored.
        ("time", np.int64),
        ("loss", np.float64),
        ("was_live", np.int64),
        # Sums over all bars, those that moved, and those forecast before they ended.
        ("all", SCORES),
        ("moved", SCORES),
        ("live", SCORES),
        ("account", ACCOUNT),
        ("vs_fixed", EVIDENCE),
        ("vs_coin", EVIDENCE),
    ]
)
_NO_TRACE = np.empty(0, TOTALS)


class Scorecard(Stateful):
    """Holds each forecast until the next bar comes, so what is scored is what was published."""

    saved = ("_totals",)

    def __init__(self, rule: Rule, period: int) -> None:
        self.rule, self._period = rule, period
        self.clear()

    def clear(self) -> None:
        self._totals = np.zeros(1, TOTALS)
        self._totals["probability"] = np.nan

    @property
    def totals(self) -> np.void:
        """A `TOTALS` record."""
        totals: np.void = self._totals[0]
        return totals

    def add(self, bars: Bars, forecasts: Forecasts, twin: Forecasts = NO_FORECASTS) -> None:
        """Score the standing forecast on each bar, and replace it by the one made after it."""
        self._add(bars, forecasts, twin, _NO_TRACE)

    def trace(
        self, bars: Bars, forecasts: Forecasts, twin: Forecasts = NO_FORECASTS
    ) -> NDArray[np.void]:
        """Add the bars, and give the totals just after each was scored, with its forecast."""
        trace = np.empty(len(bars), TOTALS)
        return trace[: self._add(bars, forecasts, twin, trace)]

    def _add(
        self, bars: Bars, forecasts: Forecasts, twin: Forecasts, trace: NDArray[np.void]
    ) -> int:
        if len(forecasts) != len(bars) or len(twin) not in (0, len(bars)):
            raise ValueError("each bar needs the forecast that was made after it")
        return _add(self._totals, bars, forecasts, twin, self.rule, self._period, trace)


@kernel
def _add(
    state: NDArray[np.void],
    bars: Bars,
    forecasts: Forecasts,
    twin: Forecasts,
    rule: Rule,
    period: int,
    trace: NDArray[np.void],
) -> int:
    totals, scored = state[0], 0
    for i in range(len(bars)):
        if not math.isnan(totals["probability"]):
            _score(totals, bars[i], rule, period)
            if len(trace):
                trace[scored] = totals
            scored += 1
        totals["probability"] = forecasts[i]["probability"]
        totals["drift"] = forecasts[i]["drift"]
        totals["made"] = forecasts[i]["made"]
        totals["twin"] = twin[i]["probability"] if len(twin) else np.nan
    return scored


@kernel
def _score(totals: np.void, bar: np.void, rule: Rule, period: int) -> None:
    forecast, twin = totals["probability"], totals["twin"]
    label = 1.0 if bar["close"] > bar["open"] else 0.0
    loss, logit = log_loss(forecast, label), _logit(forecast)
    totals["time"], totals["loss"] = bar["time"], loss
    totals["was_live"] = totals["made"] < bar["time"] + period

    score(totals["all"], forecast, label, loss)
    settle(totals["account"], forecast, bar, rule)
    if totals["was_live"]:
        score(totals["live"], forecast, label, loss)
    # On a thin market, learning only that most bars are flat would otherwise look like skill.
    if bar["close"] != bar["open"]:
        score(totals["moved"], forecast, label, loss)
        weigh(totals["vs_coin"], COIN_LOSS - loss, logit)
    if not math.isnan(twin):
        weigh(totals["vs_fixed"], log_loss(twin, label) - loss, logit - _logit(twin))


@kernel
def _logit(probability: float) -> float:
    return math.log(probability / (1 - probability))
