"""The engine and its recorder as one, until the runner calls them apart."""

from collections.abc import Callable

from paperpace.journal.writer import Entry
from paperpace.live.recorder import Recorder
from paperpace_strategies.features.bars import Bars


class JournaledExperiment(Recorder):
    def advance(self, bars: Bars, revised: Bars, now: Callable[[], int]) -> Entry:
        self.accounts.advance(bars)
        return self.entry(bars, self.experiment.advance(bars, now), revised)
