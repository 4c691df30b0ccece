"""The fastest pace: learn from every bar."""

from paperpace_strategies.features.samples import Samples
from paperpace_strategies.models.base import Learned, Model
from paperpace_strategies.policies.base import Policy


class Online(Policy):
    """Take one step on each new sample."""

    def learn(self, model: Model, samples: Samples, start: int) -> Learned:
        return model.test_then_train(samples[start:])
