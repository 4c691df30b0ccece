"""Scoring forecasts that a test makes up."""

import numpy as np

from paperpace_strategies.evaluation.forecasts import FORECAST
from paperpace_strategies.experiment import Experiment
from paperpace_strategies.features.bars import joined
from paperpace_strategies.plan.plan import Plan
from parts.markets import MINUTE, market


def forecasts(probabilities):
    made = np.zeros(len(probabilities), FORECAST)
    made["probability"] = probabilities
    return made


def summary_of(bars, probabilities, **settings):
    """`probabilities` has, for `fixed` and any others of the four, one made after each bar."""
    experiment = Experiment(Plan(experiment={"strategies": [*probabilities], **settings}), MINUTE)
    earlier = market(325, start=int(bars["time"][0]) - 325 * MINUTE)
    made = {name: forecasts(own) for name, own in probabilities.items()}
    experiment.rescore(joined(earlier, bars), made)
    return experiment.summary()


def performance(bars, probabilities, **settings):
    return summary_of(bars, {"fixed": probabilities}, **settings).strategies["fixed"]
