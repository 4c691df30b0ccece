"""How often random positions on real returns are called a profit.

    python benchmarks/profit.py FILE...

Each run has five accounts that hold random positions at no cost, with a look after every bar. It
counts if the low of any account's profit is ever above zero. Costs could only lower the rate.
"""

import sys
from pathlib import Path

import numpy as np

from paperpace.bar_files import read_series
from paperpace_strategies.evaluation.evidence import profit_radius
from paperpace_strategies.features.samples import moves
from paperpace_strategies.trading.account import Account
from paperpace_strategies.trading.rules import Rule

RUNS, ACCOUNTS, HOLDS = 1000, 5, (1, 16, 256)
_FREE = Rule("threshold", 0.55, 0.45, cost_bps=0)


def ever_called_a_profit(bars, hold, seed):
    """Positions are drawn anew every `hold` bars."""
    random = np.random.default_rng([seed, hold])
    for _ in range(ACCOUNTS):
        forecasts = random.uniform(0.35, 0.65, len(bars) // hold + 1).repeat(hold)[: len(bars)]
        totals = Account(_FREE).add(bars, moves(bars), forecasts, trace=True)
        if (totals["net"] > profit_radius(totals["squares"], ACCOUNTS)).any():
            return True
    return False


def main(files):
    print("| Series |", " | ".join(f"Held {hold}" for hold in HOLDS), "|")
    print("|---" + "|--:" * len(HOLDS) + "|")
    for file in files:
        bars = read_series([file], 1).bars
        counts = (sum(ever_called_a_profit(bars, h, seed) for seed in range(RUNS)) for h in HOLDS)
        rates = " | ".join(f"{count / RUNS:.1%}" for count in counts)
        print(f"| {file.name.partition('.')[0]} | {rates} |", flush=True)


if __name__ == "__main__":
    main(map(Path, sys.argv[1:]))
