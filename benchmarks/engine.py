"""The whole experiment beside River and scikit-learn.

python benchmarks/engine.py [FILE]
"""

import sys

import numpy as np
from sklearn.linear_model import SGDClassifier

from measure import PAPERPACE, bar_file, cost, heading, row, seconds
from paperpace.bar_files import read_series
from paperpace.research.replay import replay
from paperpace_strategies.plan.line_up import Plan
from peers import with_river


def refits(features, labels):
    for end in range(with_river.WARM_UP + 32, len(labels) + 1, 32):
        SGDClassifier(
            "log_loss",
            alpha=0.0005,
            learning_rate="constant",
            eta0=0.02,
            max_iter=6,
            tol=None,
            shuffle=False,
        ).fit(features[end - 240 : end], labels[end - 240 : end])


def compare(work, ours, peer, theirs):
    row(work, f"{ours * 1000:,.0f} ms", peer, f"{theirs * 1000:,.0f} ms", f"{theirs / ours:.1f}x")


def main(file):
    series = read_series([file], 326)
    bars, summary = series.bars.tolist(), replay(series, Plan()).summary
    for name, loss in with_river.experiment(bars).items():  # River has no clip on the gradient.
        assert abs(loss - summary.strategies[name].log_loss) < 0.002, "the work is not the same"
    samples = with_river.samples_of(bars)
    features, labels = (
        np.array([[*x.values()] for x, _ in samples]),
        np.array([y for _, y in samples]),
    )

    heading("Work", "paperpace", "Peer", "Its time", "Ratio")
    ours = seconds(lambda: replay(series, Plan()), 21)
    work = "The experiment, in process"
    compare(work, ours, "River", seconds(lambda: with_river.experiment(bars), 3))
    compare(work, ours, "scikit-learn, refits only", seconds(lambda: refits(features, labels), 5))
    compare(
        "`replay`, whole process",
        seconds(lambda: cost(*PAPERPACE, "replay", file), 9),
        "River",
        seconds(lambda: cost(sys.executable, with_river.__file__, file), 3),
    )


if __name__ == "__main__":
    main(bar_file())
