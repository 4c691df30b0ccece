"""The control: the model stays as the warm-up left it."""

from paperpace_strategies.features.samples import Samples
from paperpace_strategies.models.base import Learned, Model
from paperpace_strategies.policies.base import Policy, Trail


class Fixed(Policy):
    """Never update."""

    def learn(self, model: Model, samples: Samples, start: int) -> Learned:
        trail = Trail(model)
        trail.forecast(model.forecast(samples.features[start:]))
        return trail.learned()
