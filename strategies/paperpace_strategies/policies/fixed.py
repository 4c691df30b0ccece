"""The control: the model stays as the warm-up left it."""

from paperpace_strategies.features.samples import Samples
from paperpace_strategies.models.base import AnyModel, Learned, Recorder
from paperpace_strategies.plan.table import SettingsTable
from paperpace_strategies.policies.base import Policy


class Fixed(Policy[SettingsTable]):
    """Never update."""

    def learn(self, model: AnyModel, samples: Samples, start: int) -> Learned:
        recorder = Recorder(model)
        recorder.forecast(model.forecast(samples.features[start:]))
        return recorder.learned()
