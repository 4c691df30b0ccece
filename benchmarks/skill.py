"""`auto` beside other libraries' classifiers, on the same `wide` features and the same bars.

Each cell is the advantage over a coin on the bars that moved, in thousandths of a nat a bar.
"""

import argparse
from pathlib import Path
from statistics import fmean

import numpy as np
from threadpoolctl import threadpool_limits

from measure import heading, row
from paperpace.bar_files import read_series
from paperpace_strategies.evaluation.forecasts import published
from paperpace_strategies.experiment import Experiment
from paperpace_strategies.features.spans import Sampler
from paperpace_strategies.features.wide import NAMES, Wide
from paperpace_strategies.plan.plan import Plan
from peers.classifiers import PEERS

PLAN = Plan(experiment={"strategies": ["auto"]})
FIRST = PLAN.experiment.warmup_samples


def new_sampler(series):
    return Sampler({"wide": Wide(series.period)}, FIRST, series.period)


class Market:
    def __init__(self, file):
        self.name = file.name.partition(".")[0]
        self.series = read_series([file], PLAN.experiment.warmup_bars)
        self.samples, _ = new_sampler(self.series).advance(self.series.bars, {}).select(NAMES)

    def advantage(self, up):
        """Of forecasts for the bars after the warm-up."""
        moves, up = self.samples.moves[FIRST:], published(up)
        return 1000 * np.log(2 * np.where(moves > 0, up, 1 - up))[moves != 0].mean()

    def of_auto(self):
        made = Experiment(PLAN, self.series.period).advance(self.series.bars)["auto"]
        return self.advantage(made["probability"][:-1].copy())

    def of_peer(self, peer, settings):
        return self.advantage(peer.forecasts(self.samples, FIRST, **settings))


def tuned(peer, markets):
    """Its best mean on these markets, and the settings that gave it."""
    tried = [(fmean(m.of_peer(peer, each) for m in markets), each) for each in peer.choices()]
    return max(tried, key=lambda pair: pair[0])


def report(name, chosen_on, others):
    row(name, *(f"{value:.2f}" for value in (chosen_on, *others, fmean(others))))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("files", nargs="+", type=Path, help="series that are only reported on")
    parser.add_argument("--tune-on", nargs="+", type=Path, required=True, metavar="FILE")
    parser.add_argument("--only", nargs="+", choices=PEERS, default=PEERS)
    options = parser.parse_args()
    tuning, others = ([*map(Market, files)] for files in (options.tune_on, options.files))

    heading("Learner", "Mean of those tuned on", *(m.name for m in others), "Mean of these")
    report("`auto`", fmean(m.of_auto() for m in tuning), [m.of_auto() for m in others])
    chosen = {}
    for peer in map(PEERS.get, options.only):
        best, chosen[peer.name] = tuned(peer, tuning)
        report(f"{peer.name}, tuned", best, [m.of_peer(peer, chosen[peer.name]) for m in others])
        untuned = fmean(m.of_peer(peer, {}) for m in tuning)
        report(f"{peer.name}, at its defaults", untuned, [m.of_peer(peer, {}) for m in others])
    for name, settings in chosen.items():
        print(f"\n{name} was tuned to {settings}.")


if __name__ == "__main__":
    with threadpool_limits(1):
        main()
