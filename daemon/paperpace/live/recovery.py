"""Bringing a new experiment to where the journal's bars leave it.

One pass over the bars serves an unusable checkpoint, changed settings, an added strategy and a
learner that cannot save its state. Each learner starts from the newest state that it can, and only
extends its record. The scores always come from the stored forecasts.
"""

from collections.abc import Callable, Mapping

import numpy as np
import structlog

from paperpace.journal.errors import DamagedError
from paperpace.journal.packing import pack_learner, unpack_learner
from paperpace.journal.tables import Record, Tables
from paperpace.journal.writable import WritableDatabase
from paperpace.stream import Stream
from paperpace_strategies.evaluation.forecasts import Forecasts
from paperpace_strategies.experiment import Experiment
from paperpace_strategies.features.bars import PIECE, Bars
from paperpace_strategies.plan.recipe import Recipe

log = structlog.get_logger(__name__)

_LEARNING_PIECE = 1024  # A slow learner's work is stored this often, so a restart loses little.


def restore_learners(experiment: Experiment, records: Mapping[str, Record]) -> None:
    """Restore those that can be. One that strategies share comes from the shortest record."""
    longest_first = sorted(records, key=lambda name: -records[name].last)
    for recipe, name in {experiment.line_up[name].recipe: name for name in longest_first}.items():
        if learner := unpack_learner(experiment.new_learner(name), records[name]):
            experiment.learners[recipe] = learner


class Recovery:
    def __init__(
        self, database: WritableDatabase, stream: Stream, records: Mapping[str, Record]
    ) -> None:
        self._database, self._stream = database, stream
        self.records = dict(records)
        """A strategy that does not repeat its record gets a new one here."""

    def run(self, new_experiment: Callable[[], Experiment]) -> Experiment:
        experiment = new_experiment()
        restore_learners(experiment, self.records)
        while unrepeated := self._go_through_bars(experiment):
            self._renew(experiment, unrepeated)
            # The others keep their place, for a learner that is random would not get back to it.
            others = {r: own for r, own in experiment.learners.items() if r not in unrepeated}
            experiment = new_experiment()
            experiment.learners |= others
        return experiment

    def _go_through_bars(self, experiment: Experiment) -> set[Recipe]:
        """Stop at the first learners that contradict their records, and give their recipes."""
        last = -1
        while True:
            learning = any(learner.last <= last for learner in experiment.learners.values())
            with self._database.transaction() as sql:
                tables = Tables(sql, self._stream)
                bars = tables.next_bars(last, _LEARNING_PIECE if learning else PIECE)
            if not len(bars):
                return set()
            try:
                if unrepeated := self._advance(experiment, bars):
                    return unrepeated
            except ValueError as error:
                raise DamagedError(self._database.path, f"{self._stream}: {error}") from None
            last = int(bars["time"][-1])

    def _advance(self, experiment: Experiment, bars: Bars) -> set[Recipe]:
        followed = experiment.counts.followed(bars)
        stored = self._stored_forecasts(followed)
        forecasts = experiment.advance(bars, recorded=stored)
        unrepeated = {experiment.line_up[name].recipe for name in experiment.disagreements}
        # Saving a plug-in runs its code, which must not keep other streams from the journal.
        growing = {
            name: pack_learner(experiment.learners[recipe], record.id)
            for name, record in self.records.items()
            if (recipe := experiment.line_up[name].recipe) not in unrepeated
            and len(followed)
            and followed["time"][-1] >= record.last
        }
        with self._database.transaction() as sql:
            tables = Tables(sql, self._stream)
            for name, learner in growing.items():
                new = forecasts[name][len(stored[name]) :]
                tables.add_forecasts(self.records[name].id, followed, new, learner)
        return unrepeated

    def _stored_forecasts(self, bars: Bars) -> dict[str, Forecasts]:
        with self._database.transaction() as sql:
            tables = Tables(sql, self._stream)
            return {
                name: tables.every_forecast(own.id, bars[: np.sum(bars["time"] <= own.last)])
                for name, own in self.records.items()
            }

    def _renew(self, experiment: Experiment, unrepeated: set[Recipe]) -> None:
        with self._database.transaction() as sql:
            tables = Tables(sql, self._stream)
            for name, strategy in experiment.line_up.items():
                if strategy.recipe in unrepeated:
                    self.records[name] = tables.add_record(name, strategy.recipe)
                    log.warning(
                        "new record: the strategy does not repeat what it published; "
                        "the old record is kept",
                        strategy=name,
                        **self._stream._asdict(),
                    )
                else:  # It may have grown meanwhile.
                    self.records[name] = tables.record(self.records[name].id)
