"""False alarms and detection delay of ADWIN, DDM and the error gate, around a known change.

    python benchmarks/drift.py

Each return echoes the shock before it. After the warm-up and 5,000 steady bars the echo changes
sign, and 2,000 more bars follow. The same market without the change shows how often an alarm
would have come in those bars anyway.
"""

from statistics import fmean, median

import numpy as np

from paperpace_strategies.experiment import Experiment
from paperpace_strategies.features.bars import BAR
from paperpace_strategies.plan.plan import Plan

NAMES = ("gated", "adwin", "ddm", "fixed")
PLAN = Plan(experiment={"strategies": NAMES})
MARKETS, STEADY, AFTER, PERIOD = 200, 5000, 2000, 60_000
CHANGE = PLAN.experiment.warmup_bars + STEADY


def market(seed, before, after):
    count = CHANGE + AFTER
    shocks, upper, lower, volume = np.random.default_rng(seed).standard_normal((4, count + 1))
    echo = np.where(np.arange(count) < CHANGE, before, after)
    prices = np.exp(0.001 * np.append(0, shocks[1:] + echo * shocks[:-1]).cumsum())
    opens, closes = prices[:-1], prices[1:]
    highs = np.maximum(opens, closes) * (1 + abs(upper[1:]) / 2000)
    lows = np.minimum(opens, closes) * (1 - abs(lower[1:]) / 2000)
    columns = (PERIOD * np.arange(count), opens, highs, lows, closes, np.exp(volume[1:]))
    return np.rec.fromarrays(columns, dtype=BAR).view(BAR, np.ndarray)


def outcomes(bars):
    """By strategy: how many bars after the change each alarm came, and the log loss after it."""
    up, results = (bars["close"] > bars["open"])[CHANGE:], {}
    for name, made in Experiment(PLAN, PERIOD).advance(bars).items():
        p = made["probability"][STEADY:-1]
        alarms = np.flatnonzero(np.diff(made["drift"])) + 1 - STEADY
        results[name] = alarms, -np.log(np.where(up, p, 1 - p)).mean()
    return results


def main():
    print(
        "| Echo | Strategy | False alarms per 10,000 bars | Alarm after the change "
        "| Alarm without it | Median delay, bars | Log loss after |\n|--:|---|--:|--:|--:|--:|--:|"
    )
    for echo in (0.1, 0.25, 0.75):
        changed = [outcomes(market(seed, echo, -echo)) for seed in range(MARKETS)]
        steady = [outcomes(market(seed, echo, echo)) for seed in range(MARKETS)]
        for name in NAMES:
            false = fmean(len(run[name][0]) for run in steady) / (STEADY + AFTER) * 10_000
            anyway = fmean((run[name][0] > 0).any() for run in steady)
            alarms = [run[name][0] for run in changed]
            delays = [a[a > 0][0] for a in alarms if (a > 0).any()]
            print(
                f"| {echo} | `{name}` | {false:.2f} | {len(delays) / MARKETS:.0%} | {anyway:.0%} "
                f"| {f'{median(delays):.0f}' if delays else '-'} "
                f"| {fmean(run[name][1] for run in changed):.4f} |"
            )


if __name__ == "__main__":
    main()
