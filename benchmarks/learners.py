"""Every shipped strategy on every series given: its advantage over a coin, and what it costs.

python benchmarks/learners.py FILE... [--config FILE] [--scaling NAME] [--only NAME...]
"""

import argparse
from pathlib import Path
from time import process_time

from paperpace.bar_files import read_series
from paperpace.config.sources import load
from paperpace.research.replay import replay
from paperpace_strategies.evaluation.verdict import better
from paperpace_strategies.experiment import Experiment
from paperpace_strategies.features.bars import pieces
from paperpace_strategies.plan.line_up import BUILT_IN, LineUp


def microseconds_a_bar(plan, name, series):
    """The CPU time of one strategy with its features and scores, on the first piece of a series."""
    alone = LineUp({name: plan.line_up()[name]._replace(twin=None)})
    experiment, bars = Experiment(plan, series.period, line_up=alone), next(pieces(series.bars))
    began = process_time()
    experiment.advance(bars)
    return 1e6 * (process_time() - began) / len(bars)


def cell(strategy):
    mark = "**" if better(strategy.vs_coin) else ""
    even = "-" if strategy.break_even_bps is None else f"{strategy.break_even_bps:+.1f}"
    return f"{mark}{1000 * strategy.vs_coin.advantage:+.1f}{mark} ({even})"


def row(*cells):
    print("|", " | ".join(map(str, cells)), "|")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("files", nargs="+", type=Path)
    parser.add_argument("--config", type=Path, help="run its [strategy.NAME] tables instead")
    parser.add_argument("--scaling")
    parser.add_argument("--only", nargs="+", metavar="NAME")
    options = parser.parse_args()
    names = options.only or [*load(options.config).strategy] or [*BUILT_IN]
    experiment = {"strategies": names, "scaling": options.scaling}
    plan = load(options.config, flags={"experiment": experiment})
    series = [read_series([file], plan.experiment.warmup_bars) for file in options.files]
    summaries = [replay(each, plan).summary for each in series]

    row("", *(file.name.partition(".")[0] for file in options.files), "µs a bar")
    row("---", *["--:"] * (len(series) + 1))
    row("Bars scored", *(f"{summary.scored:,}" for summary in summaries), "")
    row("Flat bars", *(f"{summary.flat / summary.scored:.0%}" for summary in summaries), "")
    for name in names:
        cost = microseconds_a_bar(plan, name, series[0])
        row(f"`{name}`", *(cell(summary.strategies[name]) for summary in summaries), f"{cost:.2f}")


if __name__ == "__main__":
    main()
