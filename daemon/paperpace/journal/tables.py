"""The queries on one stream's rows. Each runs inside its caller's transaction."""

import sqlite3
from collections.abc import Mapping
from typing import NamedTuple

import numpy as np
from pydantic import TypeAdapter

from paperpace.journal.series import BARS, FORECASTS, StoredSeries
from paperpace.stream import Stream
from paperpace_strategies.evaluation.forecasts import FORECAST, NO_FORECASTS, Forecasts
from paperpace_strategies.features.bars import NO_BARS, Bars, joined
from paperpace_strategies.plan.plan import Plan
from paperpace_strategies.plan.recipe import Recipe
from paperpace_strategies.trading.facts import Facts, Fill, Funding, Miss

IN_USE = 0
"""What a stream has for `set_aside` until it is reset."""
_IS_NAMED = "(exchange, symbol, timeframe) = (?, ?, ?)"
_ABSENT = -1
_RECORDS = TypeAdapter(dict[str, int])
_FORECAST_FIELDS = list(FORECAST.names or ())


class SavedLearner(NamedTuple):
    state: bytes
    last: int
    """The time of the last bar that it has seen."""


class Record(NamedTuple):
    id: int
    last: int = -1
    """The time of the bar that its last forecast was made from, or -1."""
    learner: SavedLearner | None = None


class Checkpoint(NamedTuple):
    plan: str
    records: str
    summary: str
    state: bytes

    def read(self) -> tuple[Plan, dict[str, int]]:
        """The plan, and each strategy's record. Raises ValueError if they are damaged."""
        plan, records = Plan.model_validate_json(self.plan), _RECORDS.validate_json(self.records)
        if {*records} != {*plan.line_up()}:
            raise ValueError("its records are not those of its settings")
        return plan, records


class Tables:
    def __init__(self, sql: sqlite3.Connection, stream: Stream, set_aside: int = IN_USE) -> None:
        self._sql, self.stream = sql, stream
        query = f"SELECT id FROM streams WHERE {_IS_NAMED} AND set_aside = ?"
        found = sql.execute(query, (*stream, set_aside)).fetchone()
        self._id: int = found[0] if found else _ABSENT

    def bars(self, after: int = -1) -> Bars:
        return StoredSeries(self._sql, BARS, self._id).between(after)

    def next_bars(self, after: int, count: int) -> Bars:
        bars = NO_BARS
        for piece in StoredSeries(self._sql, BARS, self._id).pieces(after):
            if len(bars := joined(bars, piece)) >= count:
                break
        return bars[:count]

    def last_bars(self, count: int) -> Bars:
        return StoredSeries(self._sql, BARS, self._id).newest(count)

    def revised_times(self) -> set[int]:
        query = "SELECT time FROM revisions WHERE stream = ?"
        return {time for (time,) in self._sql.execute(query, (self._id,))}

    def add_bars(self, bars: Bars) -> None:
        StoredSeries(self._sql, BARS, self._id).append(bars, self.stream.period)

    def add_revisions(self, bars: Bars) -> None:
        rows = ((self._id, *bar) for bar in bars.tolist())
        self._sql.executemany("INSERT INTO revisions VALUES (?, ?, ?, ?, ?, ?, ?)", rows)

    def record(self, record: int) -> Record:
        query = "SELECT learner, learned FROM records WHERE id = ? AND learner NOT NULL"
        learner = self._sql.execute(query, (record,)).fetchone()
        last = StoredSeries(self._sql, FORECASTS, record).last_time()
        return Record(record, last, learner and SavedLearner(*learner))

    def newest_record(self, strategy: str, recipe: Recipe) -> Record | None:
        query = "SELECT id, recipe FROM records WHERE (stream, strategy) = (?, ?) ORDER BY id DESC"
        for record, text in self._sql.execute(query, (self._id, strategy)).fetchall():
            if Recipe.parse(text) == recipe:
                return self.record(record)
        return None

    def add_record(self, strategy: str, recipe: Recipe) -> Record:
        if self._id == _ABSENT:
            query = "INSERT INTO streams VALUES (NULL, ?, ?, ?, ?) RETURNING id"
            ((self._id,),) = self._sql.execute(query, (*self.stream, IN_USE))
        query = "INSERT INTO records (stream, strategy, recipe) VALUES (?, ?, ?) RETURNING id"
        ((record,),) = self._sql.execute(query, (self._id, strategy, recipe.text))
        return Record(record)

    def forecasts(self, record: int, bars: Bars) -> Forecasts:
        """Those that the record has of the forecasts made from these consecutive bars."""
        if not len(bars):
            return NO_FORECASTS
        first, last = bars["time"][[0, -1]].tolist()
        rows = StoredSeries(self._sql, FORECASTS, record).between(first - 1, last)
        return rows[_FORECAST_FIELDS].astype(FORECAST)

    def every_forecast(self, record: int, bars: Bars) -> Forecasts:
        """Raises ValueError unless the record has one for each of these consecutive bars."""
        if len(forecasts := self.forecasts(record, bars)) != len(bars):
            raise ValueError("forecasts are missing")
        return forecasts

    def add_forecasts(
        self, record: int, bars: Bars, forecasts: Forecasts, learner: SavedLearner | None
    ) -> None:
        """They were made from the last of the bars. With no learner, its earlier state is kept."""
        rows = np.empty(len(forecasts), FORECASTS.row)
        rows["time"], rows[_FORECAST_FIELDS] = bars["time"][len(bars) - len(rows) :], forecasts
        StoredSeries(self._sql, FORECASTS, record).append(rows, self.stream.period)
        if learner:
            query = "UPDATE records SET (learner, learned) = (?, ?) WHERE id = ?"
            self._sql.execute(query, (*learner, record))

    def fills(self, records: Mapping[str, int], since: int = 0) -> list[Fill]:
        """Those of these strategies' records, oldest first."""
        query = (
            'SELECT time, ?, "before", "after", bid, ask, fee_bps FROM fills'
            " WHERE record = ? AND time >= ?"
        )
        rows = (row for own in records.items() for row in self._sql.execute(query, (*own, since)))
        return sorted(map(Fill._make, rows), key=lambda fill: fill.time)

    def facts(self, records: Mapping[str, int]) -> Facts:
        query = "SELECT time, ? FROM misses WHERE record = ?"
        misses = [Miss(*row) for own in records.items() for row in self._sql.execute(query, own)]
        query = "SELECT time, rate FROM funding WHERE stream = ? ORDER BY time"
        funding = [Funding(*row) for row in self._sql.execute(query, (self._id,))]
        return Facts(self.fills(records), sorted(misses), funding)

    def add_facts(self, records: Mapping[str, int], facts: Facts) -> None:
        for time, strategy, *trade in facts.fills:
            row = (records[strategy], time, *trade)
            self._sql.execute("INSERT INTO fills VALUES (?, ?, ?, ?, ?, ?, ?)", row)
        for time, strategy in facts.misses:
            self._sql.execute("INSERT INTO misses VALUES (?, ?)", (records[strategy], time))
        for funding in facts.funding:
            self._sql.execute("INSERT INTO funding VALUES (?, ?, ?)", (self._id, *funding))

    def checkpoint(self) -> Checkpoint | None:
        query = "SELECT plan, records, summary, state FROM checkpoints WHERE stream = ?"
        row = self._sql.execute(query, (self._id,)).fetchone()
        return Checkpoint(*row) if row else None

    def set_checkpoint(self, checkpoint: Checkpoint) -> None:
        self._sql.execute(
            "INSERT INTO checkpoints VALUES (?, ?, ?, ?, ?) ON CONFLICT DO UPDATE SET"
            " (plan, records, summary, state)"
            " = (excluded.plan, excluded.records, excluded.summary, excluded.state)",
            (self._id, *checkpoint),
        )

    def set_aside(self) -> int:
        """Free the stream's name, and give the number that its rows now go by."""
        ((number,),) = self._sql.execute(
            f"UPDATE streams SET set_aside = (SELECT max(set_aside) + 1 FROM streams"
            f" WHERE {_IS_NAMED}) WHERE id = ? RETURNING set_aside",
            (*self.stream, self._id),
        )
        return int(number)


def streams(sql: sqlite3.Connection, set_aside: int = IN_USE) -> list[Stream]:
    """Those that have bars, in the order that they were started."""
    rows = sql.execute(
        "SELECT exchange, symbol, timeframe FROM streams WHERE set_aside = ? AND"
        " (EXISTS (SELECT 1 FROM bars WHERE stream = id)"
        " OR EXISTS (SELECT 1 FROM bar_blocks WHERE stream = id)) ORDER BY id",
        (set_aside,),
    )
    return [Stream(*row) for row in rows]


def notes(sql: sqlite3.Connection) -> dict[str, str]:
    return dict(sql.execute("SELECT key, value FROM notes"))
