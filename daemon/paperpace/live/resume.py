"""A stream's experiment, kept in step with the journal."""

import json
from collections.abc import Callable, Iterator
from contextlib import suppress

import numpy as np
import structlog

from paperpace.journal.packing import pack, unpack
from paperpace.journal.recovery import DisagreementError, Walk, restore_learners, saved
from paperpace.journal.tables import Checkpoint, Record, Tables
from paperpace.journal.writable import WritableDatabase
from paperpace.journal.writer import Entry, RecordUpdates
from paperpace.status import StreamSummary
from paperpace.stream import Stream
from paperpace_strategies.experiment import Experiment
from paperpace_strategies.features.bars import NO_BARS, Bars
from paperpace_strategies.plan.line_up import Plan

log = structlog.get_logger(__name__)

_OVERLAP = 16


class JournaledExperiment:
    """Call `resume` first. Both it and `advance` block, so they belong off the event loop."""

    def __init__(self, database: WritableDatabase, stream: Stream, plan: Plan) -> None:
        self._database, self._stream, self._plan = database, stream, plan
        self._plan_json = plan.stored()
        self._experiment = Experiment(plan, stream.period)
        self._log = log.bind(**stream._asdict())
        self._records: dict[str, Record] = {}
        with database.transaction() as sql:
            tables = Tables(sql, stream)
            self._stored, self._revised = tables.checkpoint(), tables.revised_times()
            self.taken = tables.last_bars(_OVERLAP)
            """The last bars that were stored before this start."""
        self._last = int(self.taken["time"][-1]) if len(self.taken) else -1

    def last_summary(self) -> StreamSummary:
        """What to show until `resume` is done, so that no counter starts again from zero."""
        with suppress(ValueError):
            if self._stored:
                return StreamSummary.model_validate_json(self._stored.summary)
        return self._summary()

    def resume(self) -> Entry:
        """Find or start each strategy's record, and get to where the stored bars end."""
        with self._database.transaction() as sql:
            self._records = dict(self._find_records(Tables(sql, self._stream)))
        if len(self.taken):
            if self._restore():
                self._log.info("resumed from the checkpoint")
            else:
                self._log.info("recomputing from the journal's bars", reason=self._why_not())
                self._recompute()
        self._stored = None
        return self._entry(NO_BARS, NO_BARS, {})

    def advance(self, bars: Bars, revised: Bars, now: Callable[[], int]) -> Entry:
        # The last bar goes apart, so that its forecast's time allows for the work on the others.
        made = [self._experiment.advance(part, now) for part in (bars[:-1], bars[-1:])]
        self._last = int(bars["time"][-1]) if len(bars) else self._last
        records = {
            record.id: (
                np.concatenate([part[name] for part in made]),
                saved(
                    self._experiment.learners[self._experiment.line_up[name].recipe],
                    record.id,
                    self._last,
                ),
            )
            for name, record in self._records.items()
            if len(made[-1][name])
        }
        revised = revised[[self._is_first_revision(time) for time in revised["time"].tolist()]]
        return self._entry(bars, revised, records)

    def _is_first_revision(self, time: int) -> bool:
        known = time in self._revised
        self._revised.add(time)
        return not known

    def _find_records(self, tables: Tables) -> Iterator[tuple[str, Record]]:
        for name, strategy in self._experiment.line_up.items():
            record = tables.record(name, strategy.recipe.text)
            if len(self.taken) and not record:
                self._log.info(
                    "new record: the strategy is new or its settings changed; "
                    "the stored bars count as its history, and any earlier record is kept",
                    strategy=name,
                )
            elif record and 0 <= record.last < self._last:
                self._log.info("an earlier record goes on from where it stopped", strategy=name)
            yield name, record or tables.add_record(name, strategy.recipe.text)

    def _restore(self) -> bool:
        try:
            state = unpack(self._stored and self._stored.state, self._label())
            self._experiment.restore(state)
        except ValueError:
            return False
        warming_up = self._experiment.counts.progress().reference_loss is None
        seen = restore_learners(self._experiment, self._records)
        return warming_up or set(seen.values()) == {self._last}

    def _why_not(self) -> str:
        if self._stored and self._stored.plan != self._plan_json:
            return "the settings changed"
        if any(learner.opaque for learner in self._experiment.learners.values()):
            return "a strategy cannot save its state"
        return "the checkpoint is unusable"

    def _recompute(self) -> None:
        self._experiment = Experiment(self._plan, self._stream.period)
        restore_learners(self._experiment, self._records)
        while True:
            walk = Walk(self._database, self._stream, self._experiment, self._records)
            try:
                return walk.run()
            except DisagreementError as error:
                self._start_anew(error.strategy)

    def _start_anew(self, name: str) -> None:
        """The other learners keep their place, for one that is random would not get back to it."""
        own = self._experiment.line_up[name].recipe
        others = {r: learner for r, learner in self._experiment.learners.items() if r != own}
        self._experiment = Experiment(self._plan, self._stream.period)
        self._experiment.learners |= others
        self._log.warning(
            "new record: the strategy does not repeat what it published; the old record is kept",
            strategy=name,
        )
        with self._database.transaction() as sql:
            tables, line_up = Tables(sql, self._stream), self._experiment.line_up
            tables.add_record(name, line_up[name].recipe.text)
            # The others may have grown meanwhile.
            self._records = {
                n: r for n, s in line_up.items() if (r := tables.record(n, s.recipe.text))
            }

    def _record_ids(self) -> str:
        return json.dumps({name: record.id for name, record in self._records.items()})

    def _label(self) -> str:
        return f"{self._plan_json} {self._record_ids()} {self._last}"

    def _summary(self) -> StreamSummary:
        return StreamSummary(
            **vars(self._experiment.summary()),
            **self._stream._asdict(),
            revisions=len(self._revised),
            live=self._experiment.live_scores(),
        )

    def _entry(self, bars: Bars, revised: Bars, records: RecordUpdates) -> Entry:
        summary = self._summary()
        state = self._experiment.save()
        checkpoint = Checkpoint(
            self._plan_json,
            self._record_ids(),
            summary.model_dump_json(),
            pack(state, self._label()),
        )
        return Entry(summary, bars, revised, records, checkpoint)
