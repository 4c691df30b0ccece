"""The bar account: long, short or out over each bar, changing at its open and paying for that.

Equity is kept as a logarithm: at realistic costs it falls so far that plain returns all read -100%.
"""

import math

import numpy as np
from numpy.typing import NDArray

from paperpace_strategies.compiled import kernel
from paperpace_strategies.features.bars import Bars
from paperpace_strategies.features.samples import Floats
from paperpace_strategies.state import Stateful
from paperpace_strategies.trading.rules import BPS, RULES, Positions, Rule

COST_LEVELS_BPS = (0, 2, 5, 10)
RUIN = 1e-9
"""What a ruined account keeps of its equity."""

_LEVELS = len(COST_LEVELS_BPS)
_FOLD_BEYOND = 1e100
ACCOUNT = np.dtype(
    [
        # What stands for the next bar. An account is idle while its strategy has no forecast.
        ("wanted", np.int64),
        ("active", np.int64),
        ("close", np.float64),
        # The bars settled so far.
        *((name, np.int64) for name in ("count", "first_time", "last_time", "position", "ruined")),
        *((name, np.int64) for name in ("turnover", "flips", "trades", "wins")),
        *((name, np.float64) for name in ("net", "squares", "peak", "drawdown", "trade")),
        # Equity at each cost level is exp(log) times a product, which spares a logarithm a bar.
        ("level_logs", np.float64, _LEVELS),
        ("level_products", np.float64, _LEVELS),
    ]
)
_NO_TRACE = np.empty(0, ACCOUNT)


def at_levels(totals: np.void | NDArray[np.void]) -> Floats:
    """Log equity at each of `COST_LEVELS_BPS`, for an `ACCOUNT` record or an array of them."""
    logs: Floats = totals["level_logs"] + np.log(totals["level_products"])
    return logs


class Account(Stateful):
    saved = ("_totals", "_trader")

    def __init__(self, rule: Rule) -> None:
        self._cost, self._trader = rule.cost_bps / BPS, RULES[rule.name](rule)
        self.clear()

    def clear(self) -> None:
        self._totals = np.zeros(1, ACCOUNT)
        self._totals["level_products"] = 1

    @property
    def totals(self) -> np.void:
        """An `ACCOUNT` record."""
        totals: np.void = self._totals[0]
        return totals

    def add(self, bars: Bars, moves: Floats, forecasts: Floats, trace: bool) -> NDArray[np.void]:
        """Settle each bar, and then want what the forecast made after it calls for.

        With `trace`, give the totals just after each bar was settled.
        """
        wanted = self._trader.positions(bars, moves, forecasts)
        traced = np.empty(len(bars), ACCOUNT) if trace else _NO_TRACE
        _add(self._totals, bars, moves, forecasts, wanted, self._cost, traced)
        return traced


@kernel
def _add(
    state: NDArray[np.void],
    bars: Bars,
    moves: Floats,
    forecasts: Floats,
    wanted: Positions,
    cost: float,
    trace: NDArray[np.void],
) -> None:
    account = state[0]
    for i in range(len(bars)):
        if account["active"]:
            if not account["count"]:
                account["first_time"] = bars[i]["time"]
            account["count"], account["last_time"] = account["count"] + 1, bars[i]["time"]
            if account["position"] or account["wanted"]:
                _settle(account, bars[i]["open"] / account["close"] - 1, moves[i], cost)
        if len(trace):
            trace[i] = account
        account["wanted"] = 0 if account["ruined"] else wanted[i]
        account["active"], account["close"] = not math.isnan(forecasts[i]), bars[i]["close"]


@kernel
def _settle(account: np.void, jump: float, move: float, cost: float) -> None:
    """Carry the position over the `jump` from the last close, trade, and hold over the `move`."""
    before = account["position"]
    carried = 1 + before * jump
    after = account["wanted"] if carried > 0 else before
    traded, held = abs(after - before), 1 + after * move
    account["turnover"] += traded
    account["flips"] += traded == 2
    account["position"] = after
    if traded:
        _close_trade(account, before, carried * (1 - cost))
        account["trade"] = held - cost
    else:
        account["trade"] *= carried * held
    if carried <= 0 or held <= traded * cost:
        _close_trade(account, after, 0.0)
        account["ruined"], account["position"] = True, 0

    for level, bps in enumerate(COST_LEVELS_BPS):
        product = account["level_products"][level] * _growth(carried, held - traded * bps / BPS)
        if not 1 / _FOLD_BEYOND < product < _FOLD_BEYOND:
            account["level_logs"][level] += math.log(product)
            product = 1.0
        account["level_products"][level] = product
    gain = math.log(_growth(carried, held - traded * cost))
    account["net"] += gain
    account["squares"] += gain * gain
    account["peak"] = max(account["peak"], account["net"])
    account["drawdown"] = max(account["drawdown"], account["peak"] - account["net"])


@kernel
def _close_trade(account: np.void, position: int, last_growth: float) -> None:
    account["trades"] += position != 0
    account["wins"] += position != 0 and account["trade"] * last_growth > 1


@kernel
def _growth(carried: float, held: float) -> float:
    return carried * held if carried > 0 and held > 0 else RUIN
