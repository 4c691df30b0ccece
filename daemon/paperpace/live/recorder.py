"""Between one stream's engine and the journal: resuming from it, and making entries for it."""

import json
from collections.abc import Iterator, Mapping
from contextlib import suppress
from functools import partial

import structlog

from paperpace.feed.continuity import OVERLAP_BARS
from paperpace.journal.packing import pack, pack_learner, unpack
from paperpace.journal.summary import (
    forward_accounts,
    last_published,
    stored_summary,
    stream_summary,
    this_version,
)
from paperpace.journal.tables import Checkpoint, Record, Tables
from paperpace.journal.writable import WritableDatabase
from paperpace.journal.writer import Entry
from paperpace.live.recovery import Recovery, restore_learners
from paperpace.status import StreamSummary, live_results
from paperpace.stream import Stream
from paperpace_strategies.evaluation.forecasts import Forecasts
from paperpace_strategies.experiment import Experiment
from paperpace_strategies.features.bars import NO_BARS, Bars
from paperpace_strategies.plan.plan import Plan
from paperpace_strategies.trading.facts import NO_FACTS, Facts, Fill
from paperpace_strategies.trading.forward import ForwardAccounts

log = structlog.get_logger(__name__)


class Recorder:
    """Call `resume`. Then advance `experiment` and `accounts`, and commit an `entry` each time.

    `resume`, `entry` and `fills` block, so they belong off the event loop.
    """

    experiment: Experiment
    accounts: ForwardAccounts

    def __init__(self, database: WritableDatabase, stream: Stream, plan: Plan) -> None:
        self._database, self._stream, self._plan = database, stream, plan
        self._plan_text = plan.stored()
        self._log = log.bind(**stream._asdict())
        self._records: dict[str, int] = {}
        self._summary: StreamSummary | None = None
        with database.transaction() as sql:
            tables = Tables(sql, stream)
            self._revised = tables.revised_times()
            self.taken = tables.last_bars(OVERLAP_BARS)
            """The last bars that were stored before this start."""
        self._last = int(self.taken["time"][-1]) if len(self.taken) else -1

    def last_summary(self) -> StreamSummary:
        """What to show until `resume` is done, so that no counter starts again from zero."""
        with self._database.transaction() as sql, suppress(ValueError):
            tables = Tables(sql, self._stream)
            if checkpoint := tables.checkpoint():
                return last_published(checkpoint) or stored_summary(tables, checkpoint)
        # A plan that is read back runs none of the user's code, which could hang.
        empty = Experiment(Plan.model_validate_json(self._plan_text), self._stream.period)
        accounts = ForwardAccounts(empty.line_up, self._stream.period)
        return stream_summary(self._stream, empty, accounts, len(self._revised))

    def resume(self, seconds: float | None = None) -> Entry:
        """Find or start each strategy's record, and get to where the stored bars end.

        `seconds` limits each call to the user's code.
        """
        new_experiment = partial(Experiment, self._plan, self._stream.period, seconds=seconds)
        self.experiment = new_experiment()
        self.accounts = ForwardAccounts(self.experiment.line_up, self._stream.period)
        with self._database.transaction() as sql:
            tables = Tables(sql, self._stream)
            records, checkpoint = dict(self._find_records(tables)), tables.checkpoint()
        self._records = _ids(records)
        if len(self.taken) and (reason := self._restore(checkpoint, records)):
            self._log.info("recomputing from the journal's bars", reason=reason)
            recovery = Recovery(self._database, self._stream, records)
            self.experiment = recovery.run(new_experiment)
            self._records = _ids(recovery.records)
            self.accounts = self._recomputed_accounts()
        elif len(self.taken):
            self._log.info("resumed from the checkpoint")
        self._summary = None
        return self.entry()

    def entry(
        self,
        bars: Bars = NO_BARS,
        forecasts: Mapping[str, Forecasts] | None = None,
        revised: Bars = NO_BARS,
        facts: Facts = NO_FACTS,
    ) -> Entry:
        """What the engine and the accounts have taken and given since the last entry."""
        experiment = self.experiment
        self._last = int(bars["time"][-1]) if len(bars) else self._last
        revised = revised[[self._is_first_revision(time) for time in revised["time"].tolist()]]
        updates = {}
        for name, made in (forecasts or {}).items():
            record, learner = (
                self._records[name],
                experiment.learners[experiment.line_up[name].recipe],
            )
            if len(made):
                updates[record] = made, pack_learner(learner, record)
        self._summary = summary = self._summarise(engine_moved=bool(len(bars)))
        state = pack(experiment.save() | self.accounts.save("forward."), self._label())
        texts = self._plan_text, json.dumps(self._records), summary.model_dump_json()
        return Entry(summary, bars, revised, updates, Checkpoint(*texts, state), facts)

    def fills(self, since: int) -> list[Fill]:
        """The committed ones from this time on, oldest first."""
        with self._database.transaction() as sql:
            return Tables(sql, self._stream).fills(self._records, since)

    def _summarise(self, *, engine_moved: bool) -> StreamSummary:
        if engine_moved or not self._summary:
            return stream_summary(self._stream, self.experiment, self.accounts, len(self._revised))
        live = live_results(self.experiment.live_scores(), self.accounts)
        return self._summary.model_copy(update={"live": live, "revisions": len(self._revised)})

    def _is_first_revision(self, time: int) -> bool:
        known = time in self._revised
        self._revised.add(time)
        return not known

    def _find_records(self, tables: Tables) -> Iterator[tuple[str, Record]]:
        for name, strategy in self.experiment.line_up.items():
            record = tables.newest_record(name, strategy.recipe)
            if len(self.taken) and not record:
                self._log.info(
                    "new record: the strategy is new or its settings changed; "
                    "the stored bars count as its history, and any earlier record is kept",
                    strategy=name,
                )
            elif record and 0 <= record.last < self._last:
                self._log.info("an earlier record goes on from where it stopped", strategy=name)
            yield name, record or tables.add_record(name, strategy.recipe)

    def _restore(self, checkpoint: Checkpoint | None, records: Mapping[str, Record]) -> str | None:
        """Give the reason if that is not possible."""
        if checkpoint and checkpoint.plan != self._plan_text:
            return "the settings changed"
        try:
            state = unpack(checkpoint and checkpoint.state, self._label())
            self.experiment.restore(state)
            self.accounts.restore(state, "forward.")
        except ValueError:
            return "the checkpoint is damaged, or another version's"
        restore_learners(self.experiment, records)
        warming_up = self.experiment.counts.progress().reference_loss is None
        if warming_up or all(own.last == self._last for own in self.experiment.learners.values()):
            return None
        return "a strategy has failed, or cannot save its state"

    def _recomputed_accounts(self) -> ForwardAccounts:
        with self._database.transaction() as sql:
            tables, period = Tables(sql, self._stream), self._stream.period
            facts = tables.facts(self._records)
            bars = tables.bars(facts.fills[0].time - period) if facts.fills else NO_BARS
        return forward_accounts(self._records, period, facts, bars)

    def _label(self) -> str:
        return f"{this_version()} {self._plan_text} {self._records} {self._last}"


def _ids(records: Mapping[str, Record]) -> dict[str, int]:
    return {name: record.id for name, record in records.items()}
