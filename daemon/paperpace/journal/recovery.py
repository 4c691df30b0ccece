"""Bringing a new experiment to where the journal's bars leave it.

One walk over the bars serves an unusable checkpoint, changed settings, an added strategy and a
learner that cannot save its state. Each learner starts from the newest state that it can, and only
extends its record. The scores always come from the stored forecasts.
"""

from collections.abc import Iterator, Mapping

import numpy as np

from paperpace.journal.errors import DamagedError
from paperpace.journal.packing import pack, unpack
from paperpace.journal.tables import Record, Tables
from paperpace.journal.writable import WritableDatabase
from paperpace.stream import Stream
from paperpace_strategies.evaluation.forecasts import HINDSIGHT, Forecasts
from paperpace_strategies.experiment import Experiment
from paperpace_strategies.features.bars import PIECE, Bars
from paperpace_strategies.features.spans import Span
from paperpace_strategies.learner import Learner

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
    """Restore those that can be, and give the time of the last bar that each has seen, or -1."""
    seen = {}
    for name, record in records.items():
        strategy = experiment.line_up[name]
        learner = Learner(strategy.settings, strategy.start)
        try:
            learner.restore(unpack(record.learner, f"{record.id} {record.last}"))
        except ValueError:
            seen[name] = -1
        else:
            experiment.learners[name], seen[name] = learner, record.last
    return seen


class Walk:
    def __init__(
        self,
        database: WritableDatabase,
        stream: Stream,
        experiment: Experiment,
        records: Mapping[str, Record],
        seen: dict[str, int],
    ) -> None:
        """`seen` has the time of the last bar that each learner has seen, and is kept current."""
        self._database, self._stream = database, stream
        self._experiment, self._records, self._seen = experiment, records, seen

    def run(self) -> None:
        """Raises `DisagreementError`, after which only the other learners are of use."""
        for bars in self._pieces():
            try:
                span = self._experiment.sampler.advance(bars)
            except ValueError as error:
                raise DamagedError(self._database.path, error) from None
            if span:
                forecasts = {name: self._forecasts(name, span) for name in self._records}
                self._experiment.score(span.bars, forecasts)

    def _pieces(self) -> Iterator[Bars]:
        """All bars, cut wherever a restored learner takes over from its record."""
        last = -1
        while True:
            learning = min(self._seen.values()) <= last
            with self._database.transaction() as sql:
                bars = Tables(sql, self._stream).bars(last, _LEARNING_PIECE if learning else PIECE)
            if not len(bars):
                return
            cuts = np.searchsorted(bars["time"], sorted(self._seen.values()), side="right")
            yield from np.split(bars, cuts)
            last = int(bars["time"][-1])

    def _forecasts(self, name: str, span: Span) -> Forecasts:
        record, last = self._records[name], int(span.bars["time"][-1])
        with self._database.transaction() as sql:
            stored = Tables(sql, self._stream).forecasts(record.id, span.bars)
        if len(stored) != np.count_nonzero(span.bars["time"] <= record.last):
            raise DamagedError(self._database.path, f"{name} lacks forecasts on {self._stream}")
        if last <= self._seen[name]:
            return stored

        learner = self._experiment.learners[name]
        made = learner.advance(span, HINDSIGHT)
        if first_difference(stored, made) is not None:
            raise DisagreementError(name)
        if last >= record.last:
            with self._database.transaction() as sql:
                Tables(sql, self._stream).add_forecasts(
                    record.id, span.bars, made[len(stored) :], saved(learner, record.id, last)
                )
        self._seen[name] = last
        return np.concatenate((stored, made[len(stored) :]))
