"""Bringing a new experiment to where the journal's bars leave it.

One walk over the bars serves an unusable checkpoint, changed settings, an added strategy and a
learner that cannot save its state. Each learner starts from the newest state that it can, and only
extends its record. The scores always come from the stored forecasts.
"""

from collections.abc import Mapping

import numpy as np

from paperpace.journal.errors import DamagedError
from paperpace.journal.packing import pack, unpack
from paperpace.journal.tables import Record, Tables
from paperpace.journal.writable import WritableDatabase
from paperpace.stream import Stream
from paperpace_strategies.evaluation.forecasts import Forecasts
from paperpace_strategies.experiment import Experiment
from paperpace_strategies.features.bars import PIECE
from paperpace_strategies.learner import Learner
from paperpace_strategies.plan.recipe import Recipe

TOLERANCE = 1e-9
"""How far results may differ between machines and builds. On one, they do not differ at all."""

_LEARNING_PIECE = 1024  # A slow learner's work is stored this often, so a restart loses little.


class DisagreementError(Exception):
    """A learner does not repeat what its record says that it published."""

    def __init__(self, strategy: str) -> None:
        self.strategy = strategy


def first_difference(stored: Forecasts, recomputed: Forecasts) -> int | None:
    """Compare as many as there are of both."""
    count = min(len(stored), len(recomputed))
    same = np.isclose(
        stored["probability"][:count],
        recomputed["probability"][:count],
        rtol=0,
        atol=TOLERANCE,
        equal_nan=True,
    )
    return None if same.all() else int(same.argmin())


def saved(learner: Learner, record: int, last: int) -> bytes | None:
    return None if learner.opaque else pack(learner.save(), f"{record} {last}")


def restore_learners(experiment: Experiment, records: Mapping[str, Record]) -> dict[str, int]:
    """Restore those that can be, and give the time of the last bar that each has seen, or -1.

    A learner that several strategies share is restored from the shortest of their records.
    """
    seen: dict[Recipe, int] = {}
    for name, record in sorted(records.items(), key=lambda pair: pair[1].last):
        if (recipe := experiment.line_up[name].recipe) in seen:
            continue
        learner = experiment.new_learner(name)
        try:
            learner.restore(unpack(record.learner, f"{record.id} {record.last}"))
        except ValueError:
            seen[recipe] = -1
        else:
            experiment.learners[recipe] = learner
            seen[recipe] = learner.last = record.last
    return {name: seen[strategy.recipe] for name, strategy in experiment.line_up.items()}


class Walk:
    def __init__(
        self,
        database: WritableDatabase,
        stream: Stream,
        experiment: Experiment,
        records: Mapping[str, Record],
    ) -> None:
        self._database, self._stream = database, stream
        self._experiment, self._records = experiment, records

    def run(self) -> None:
        """Raises `DisagreementError`, after which only the other learners are of use."""
        experiment, last = self._experiment, -1
        while True:
            learning = any(learner.last <= last for learner in experiment.learners.values())
            with self._database.transaction() as sql:
                tables = Tables(sql, self._stream)
                bars = tables.bars(last, _LEARNING_PIECE if learning else PIECE)
                followed = experiment.counts.followed(bars)
                stored = {n: tables.forecasts(r.id, followed) for n, r in self._records.items()}
            if not len(bars):
                return
            last = int(bars["time"][-1])
            try:
                forecasts = experiment.advance(bars, recorded=stored)
            except ValueError as error:
                raise DamagedError(self._database.path, error) from None
            for name, record in self._records.items():
                learner = experiment.learners[experiment.line_up[name].recipe]
                if len(followed) and last >= record.last and name not in experiment.disagreements:
                    new, state = (
                        forecasts[name][len(stored[name]) :],
                        saved(learner, record.id, last),
                    )
                    with self._database.transaction() as sql:
                        Tables(sql, self._stream).add_forecasts(record.id, followed, new, state)
            for name in experiment.disagreements:
                raise DisagreementError(name)
