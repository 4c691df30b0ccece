"""What policies share if they watch their own forecasts, and update when those raise an alarm."""

from abc import abstractmethod

from paperpace_strategies.evaluation.forecasts import published
from paperpace_strategies.features.samples import Floats, Samples
from paperpace_strategies.models.base import AnyModel, Learned, LearnedSoFar, S
from paperpace_strategies.policies.base import Policy


class Triggered(Policy[S]):
    def learn(self, model: AnyModel, samples: Samples, start: int) -> Learned:
        so_far = LearnedSoFar(model)
        while span := samples[start : start + model.rows_ahead]:
            ahead = published(model.forecast(span.features))
            seen, alarm = self._watch(ahead, span.labels)
            so_far.forecast(ahead[:seen])
            start += seen
            if alarm:
                self._update(model, samples.newest(self.memory, before=start))
                so_far.updated()
        return so_far.learned()

    @abstractmethod
    def _watch(self, forecasts: Floats, labels: Floats) -> tuple[int, bool]:
        """Follow forecasts up to the first alarm. Give how many were seen, and whether one came."""

    @abstractmethod
    def _update(self, model: AnyModel, newest: Samples) -> None:
        """Answer an alarm."""
