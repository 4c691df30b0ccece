"""The CPU time of `auto`, beside one of River's logistic regressions on the same features, ready.

python benchmarks/auto.py [FILE]
"""

from time import process_time
from timeit import timeit

from river import linear_model

from measure import bar_file, heading, row
from paperpace_strategies.features.bars import pieces
from paperpace_strategies.features.wide import NAMES
from paperpace_strategies.models.auto import Auto
from peers.classifiers import for_river, one_by_one
from skill import Market, new_sampler


def learn(series):
    """From raw bars: check them, make the features and scale them, forecast, and learn."""
    sampler, model = new_sampler(series), Auto(Auto.Settings(), NAMES)
    for piece in pieces(series.bars):
        samples, _ = sampler.advance(piece, {}).select(NAMES)
        model.test_then_train(samples)


def main():
    market = Market(bar_file())
    ready = for_river(market.samples)
    works = {
        "River, one model": lambda: one_by_one(linear_model.LogisticRegression(), ready),
        "`auto`, features and seven filters": lambda: learn(market.series),
    }
    turns = [[timeit(w, timer=process_time, number=1) for w in works.values()] for _ in range(9)]
    seconds = [*map(min, zip(*turns, strict=True))]
    heading("", "µs a bar", "Speed beside River's")
    for name, own in zip(works, seconds, strict=True):
        row(name, f"{1e6 * own / len(ready):.2f}", f"{seconds[0] / own:.1f}x")


if __name__ == "__main__":
    main()
