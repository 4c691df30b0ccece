"""The common start: fit on four fifths of the warm-up, and test on the rest."""

from statistics import fmean

from paperpace_strategies.evaluation.scores import log_loss, published
from paperpace_strategies.features.samples import Samples
from paperpace_strategies.models.base import Model


def first_part(samples: int) -> int:
    """How many of the warm-up's samples the scaler and the first fit may see."""
    return samples * 4 // 5


def warm_up(model: Model, samples: Samples) -> float:
    """Bring a new model to its start, and give its reference loss."""
    split = first_part(len(samples))
    model.fit(samples[:split])
    held_out = samples[split:]
    forecasts = published(model.test_then_train(held_out).forecasts)
    return fmean(map(log_loss, forecasts, held_out.labels))
