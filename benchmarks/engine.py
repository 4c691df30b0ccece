"""The whole experiment beside River and scikit-learn.

python benchmarks/engine.py [FILE]
"""

import runpy
import sys
from pathlib import Path

import numpy as np
from sklearn.linear_model import LogisticRegression, SGDClassifier

from measure import PAPERPACE, bar_file, cost, heading, row, seconds
from paperpace.bar_files import read_series
from paperpace.research.replay import replay
from paperpace_strategies.experiment import Experiment
from paperpace_strategies.plan.line_up import PUBLISHED, LineUp
from paperpace_strategies.plan.plan import Plan
from peers import with_river

FOUR = Plan(experiment={"strategies": PUBLISHED})
RSI = runpy.run_path(Path(__file__).parents[1] / "examples/ideas.py")["rsi"]


def alone(series, table, **feature):
    """One strategy with its features and scores, and without its twin."""
    plan = Plan(strategy={"mine": table}, feature=feature)
    line_up = LineUp(mine=plan.line_up()["mine"]._replace(twin=None))
    return lambda: Experiment(plan, series.period, line_up=line_up).advance_through(series.bars)


def plain_rsi(bars):
    return [RSI(bars[end - 15 : end]) for end in range(15, len(bars) + 1)]


def plain_rolling(features, labels):
    for end in range(with_river.WARM_UP, len(labels), 32):
        fit = LogisticRegression().fit(features[end - 240 : end], labels[end - 240 : end])
        fit.predict_proba(features[end : end + 32])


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
    row(work, f"{ours * 1000:,.0f} ms", peer, f"{theirs * 1000:,.0f} ms", f"{theirs / ours:.3g}x")


def main(file):
    series = read_series([file], 326)
    bars, summary = series.bars.tolist(), replay(series, FOUR).summary
    for name, loss in with_river.experiment(bars).items():  # River has no clip on the gradient.
        assert abs(loss - summary.strategies[name].log_loss) < 0.002, "the work is not the same"
    samples = with_river.samples_of(bars)
    features, labels = (
        np.array([[*x.values()] for x, _ in samples]),
        np.array([y for _, y in samples]),
    )

    heading("Work", "paperpace", "Peer", "Its time", "Ratio")
    ours = seconds(lambda: replay(series, FOUR), 21)
    work = "The four, in process"
    compare(work, ours, "River", seconds(lambda: with_river.experiment(bars), 3))
    compare(work, ours, "scikit-learn, refits only", seconds(lambda: refits(features, labels), 5))
    compare(
        "A feature function, and a strategy on it",
        seconds(alone(series, {"features": ["rsi"]}, rsi={"function": RSI, "lookback": 15}), 5),
        "A plain loop of the function",
        seconds(lambda: plain_rsi(series.bars), 5),
    )
    compare(
        "scikit-learn's model under `rolling`",
        seconds(alone(series, {"model": LogisticRegression, "policy": "rolling"}), 3),
        "A plain loop of the model",
        seconds(lambda: plain_rolling(features, labels), 3),
    )
    compare(
        "`replay`, whole process, with `auto` too",
        seconds(lambda: cost(*PAPERPACE, "replay", file), 9),
        "River",
        seconds(lambda: cost(sys.executable, with_river.__file__, file), 3),
    )


if __name__ == "__main__":
    main(bar_file())
