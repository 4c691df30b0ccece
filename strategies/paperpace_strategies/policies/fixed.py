"""The control: the model stays as the warm-up left it."""

from paperpace_strategies.features.samples import Samples
from paperpace_strategies.models.base import AnyModel, Learned, LearnedSoFar
from paperpace_strategies.plan.table import SettingsTable
from paperpace_strategies.policies.base import Policy


class Fixed(Policy[SettingsTable]):
    """Never update."""

    def learn(self, model: AnyModel, samples: Samples, start: int) -> Learned:
        so_far = LearnedSoFar(model)
        so_far.forecast(model.forecast(samples.features[start:]))
        return so_far.learned()
