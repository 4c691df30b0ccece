"""A shadow account: long, short or out over each bar, paying for each change.

Equity is a logarithm: at realistic costs it falls so far that plain returns all read -100%.
"""

import math
from typing import NamedTuple, Self

import numpy as np

from paperpace_strategies.compiled import kernel
from paperpace_strategies.plan.settings import ExperimentSettings

COST_LEVELS_BPS = (0, 2, 5, 10)
BPS = 10_000
_RUIN = 1e-9  # The least that one bar can leave of the equity.
ACCOUNT = np.dtype(
    [
        ("position", np.int64),
        ("turnover", np.int64),
        ("flips", np.int64),
        ("at_levels", np.float64, len(COST_LEVELS_BPS)),
        ("net", np.float64),
        ("peak", np.float64),
        ("drawdown", np.float64),
    ]
)


class Rule(NamedTuple):
    """When to trade, and what it costs."""

    long_threshold: float
    short_threshold: float
    cost_bps: float

    @classmethod
    def of(cls, settings: ExperimentSettings) -> Self:
        return cls(*(float(getattr(settings, name)) for name in cls._fields))


@kernel
def position_for(forecast: float, rule: Rule) -> int:
    if forecast >= rule.long_threshold:
        return 1
    return -1 if forecast <= rule.short_threshold else 0


@kernel
def settle(account: np.void, forecast: float, bar: np.void, rule: Rule) -> None:
    """Hold the forecast's position in an `ACCOUNT` record, from the bar's open to its close."""
    position = position_for(forecast, rule)
    traded = abs(position - account["position"])
    if not position and not traded:
        return
    account["position"] = position
    account["turnover"] += traded
    account["flips"] += traded == 2

    gross = 1 + position * (bar["close"] / bar["open"] - 1)
    free = _growth(gross, 0.0)
    for level, bps in enumerate(COST_LEVELS_BPS):
        account["at_levels"][level] += _growth(gross, traded * bps) if traded * bps else free
    account["net"] += _growth(gross, traded * rule.cost_bps) if traded else free
    account["peak"] = max(account["peak"], account["net"])
    account["drawdown"] = max(account["drawdown"], account["peak"] - account["net"])


@kernel
def _growth(gross: float, paid_bps: float) -> float:
    return math.log(max(gross - paid_bps / BPS, _RUIN))
