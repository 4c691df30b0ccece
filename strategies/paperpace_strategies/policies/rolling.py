"""A middle pace: start again at intervals."""

from paperpace_strategies.features.samples import Samples
from paperpace_strategies.models.base import AnyModel, Learned, Needs
from paperpace_strategies.plan.table import Count, SettingsTable
from paperpace_strategies.policies.base import Policy


class WindowSettings(SettingsTable):
    window: Count = 240


class RollingSettings(WindowSettings):
    retrain_every: Count = 32


class Rolling(Policy[RollingSettings]):
    """After every `retrain_every` scored bars, fit afresh on the newest `window` samples."""

    Settings = RollingSettings
    saved = ("_until_refit",)

    def __init__(self, settings: RollingSettings) -> None:
        super().__init__(settings)
        self._until_refit = settings.retrain_every

    def needs(self) -> Needs:
        return Needs(fit_samples=self.settings.window)

    @property
    def memory(self) -> int:
        return self.settings.window

    def learn(self, model: AnyModel, samples: Samples, start: int) -> Learned:
        every = self.settings.retrain_every
        ends = range(start + self._until_refit, len(samples) + 1, every)
        self._until_refit = ends.start + every * len(ends) - len(samples)
        return model.test_then_refit(samples, start, ends, self.settings.window)
