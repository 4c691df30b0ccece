"""Other libraries' classifiers, each forecasting every sample from earlier samples alone.

Like `auto`, they learn only from bars that moved.
"""

from collections.abc import Callable
from functools import partial
from itertools import product
from typing import NamedTuple

import numpy as np
from lightgbm import LGBMClassifier
from river import linear_model, optim
from sklearn.linear_model import LogisticRegression

REFIT_GROWTH = 1 / 8


class Peer(NamedTuple):
    name: str
    forecasts: Callable
    """Takes the samples, the first one to forecast, and any settings."""
    grid: dict[str, tuple]

    def choices(self):
        return [dict(zip(self.grid, each, strict=True)) for each in product(*self.grid.values())]


def for_river(samples):
    rows = (dict(enumerate(row)) for row in samples.features.tolist())
    return list(zip(rows, samples.moves.tolist(), strict=True))


def one_by_one(model, pairs):
    forecasts = []
    for x, move in pairs:
        forecasts.append(model.predict_proba_one(x)[True])
        if move:
            model.learn_one(x, move > 0)
    return forecasts


def with_river(samples, first, rate=None):
    settings = {"optimizer": optim.SGD(rate), "intercept_lr": rate} if rate else {}
    model = linear_model.LogisticRegression(**settings)
    return np.array(one_by_one(model, for_river(samples))[first:])


def refitted(classifier, samples, first, window=None, **settings):
    """It is fitted afresh whenever the samples have grown by an eighth."""
    forecasts, start = [], first
    while start < len(samples):
        seen, end = samples.newest(window or start, before=start), int(start * (1 + REFIT_GROWTH))
        moved = seen.moves != 0
        model = classifier(**settings).fit(seen.features[moved], seen.labels[moved])
        forecasts.append(model.predict_proba(samples.features[start:end])[:, 1])
        start = end
    return np.concatenate(forecasts)


PEERS = {
    "river": Peer(
        "River's logistic regression", with_river, {"rate": (0.0001, 0.0002, 0.0004, 0.0008)}
    ),
    "sklearn": Peer(
        "scikit-learn's logistic regression",
        partial(refitted, LogisticRegression),
        {"C": (0.0003, 0.001, 0.003, 0.01), "window": (16_000, 32_000, None)},
    ),
    "lightgbm": Peer(
        "LightGBM",
        partial(refitted, partial(LGBMClassifier, n_jobs=1, verbose=-1)),
        {
            "num_leaves": (8, 16, 32),
            "reg_lambda": (1_000, 3_000),
            "learning_rate": (0.06,),
            "colsample_bytree": (0.3,),
            "max_bin": (31,),
        },
    ),
}
