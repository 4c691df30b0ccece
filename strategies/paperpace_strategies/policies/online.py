"""The fastest pace: learn from every bar."""

from paperpace_strategies.features.samples import Samples
from paperpace_strategies.models.base import AnyModel, Learned, Needs
from paperpace_strategies.plan.table import SettingsTable
from paperpace_strategies.policies.base import Policy


class Online(Policy[SettingsTable]):
    """Take one step on each new sample."""

    def needs(self) -> Needs:
        return Needs(steps=True)

    def learn(self, model: AnyModel, samples: Samples, start: int) -> Learned:
        return model.test_then_train(samples[start:])
