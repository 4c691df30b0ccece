"""The common start: fit on four fifths of the warm-up, and test on the rest."""

from statistics import fmean

from paperpace_strategies.evaluation.forecasts import log_loss, published
from paperpace_strategies.features.samples import Samples, first_part
from paperpace_strategies.models.base import AnyModel


def warm_up(model: AnyModel, samples: Samples) -> float:
    """Bring a new model to its start, and give its reference loss."""
    split = first_part(len(samples))
    model.fit(samples[:split])
    held_out = samples[split:]
    forecasts = published(model.test_then_train(held_out).forecasts)
    model.begin()
    return fmean(map(log_loss, forecasts, held_out.labels))
