"""A middle pace: start again at intervals."""

from paperpace_strategies.features.samples import Samples
from paperpace_strategies.models.base import Learned, Model
from paperpace_strategies.plan.table import Tuning
from paperpace_strategies.policies.base import Policy, Trail


class Rolling(Policy):
    """After every `retrain_every` scored bars, fit afresh on the newest `window` samples."""

    settings = ("window", "retrain_every")
    saved = ("_until_refit",)

    def __init__(self, tuning: Tuning) -> None:
        super().__init__(tuning)
        self._until_refit = tuning.retrain_every

    @property
    def memory(self) -> int:
        return self._tuning.window

    def learn(self, model: Model, samples: Samples, start: int) -> Learned:
        trail, every = Trail(model), self._tuning.retrain_every
        ends = range(start + self._until_refit, len(samples) + 1, every)
        refits = model.fit_each(samples, ends, self._tuning.window)
        for end in ends:
            trail.forecast(model.forecast(samples.features[start:end]))
            next(refits)
            trail.updated()
            start, self._until_refit = end, every
        trail.forecast(model.forecast(samples.features[start:]))
        self._until_refit -= len(samples) - start
        return trail.learned()
