"""Reading a journal, whether or not a daemon is writing to it."""

from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from paperpace.errors import InputError
from paperpace.journal import tables
from paperpace.journal.database import FILE_NAME, Database
from paperpace.journal.errors import DamagedError
from paperpace.journal.folder import is_held
from paperpace.journal.summary import stored_summary
from paperpace.journal.tables import IN_USE, Checkpoint, Tables
from paperpace.results import Run
from paperpace.status import StreamSummary
from paperpace.stream import Stream
from paperpace_strategies.choices import unknown
from paperpace_strategies.evaluation.forecasts import Forecasts
from paperpace_strategies.features.bars import Bars
from paperpace_strategies.plan.plan import Plan
from paperpace_strategies.trading.facts import Facts

_LISTED = 5


def matching(streams: list[Stream], *wanted: str | None) -> list[Stream]:
    """Those with the exchange, symbol and timeframe given. Raises `InputError` if one has none."""
    for field, name in zip(Stream._fields, wanted, strict=True):
        present = {getattr(stream, field) for stream in streams}
        if name and present and name not in present:
            raise InputError(unknown(field, name, sorted(present)))
        streams = [stream for stream in streams if name in (None, getattr(stream, field))]
    return streams


@dataclass(frozen=True)
class _StoredForecasts:
    """Stored forecasts never change, so a later transaction reads the same ones."""

    reading: Callable[[], AbstractContextManager[tuple[Tables, Checkpoint]]]
    record: int
    followed: Bars

    def __getitem__(self, span: slice) -> Forecasts:
        with self.reading() as (rows, _):
            return rows.every_forecast(self.record, self.followed[span])


class Reader:
    """Changes nothing. Each call sees the journal as one commit left it."""

    def __init__(self, folder: Path, own: Plan | None = None, set_aside: int = IN_USE) -> None:
        """`own` is the user's settings. No code runs for a stored run unless they name it too."""
        if folder.is_file():
            raise InputError(f"{folder} is a file; give the folder that holds {FILE_NAME}")
        if not (folder / FILE_NAME).exists():
            raise InputError(
                f"there is no journal in {folder}; give the daemon's --data-dir or --config"
            )
        self.folder, self.database = folder, Database(folder)
        self._own, self._set_aside = own, set_aside

    def streams(
        self, exchange: str | None = None, symbol: str | None = None, timeframe: str | None = None
    ) -> list[Stream]:
        """Those that have bars and match what is given."""
        with self.database.transaction() as sql:
            streams = tables.streams(sql, self._set_aside)
        if not all(isinstance(name, str) and name.isprintable() for s in streams for name in s):
            raise DamagedError(self.database.path, "a stream's name is not plain text")
        return matching(streams, exchange, symbol, timeframe)

    def at_least_one(self, *wanted: str | None) -> list[Stream]:
        if streams := self.streams(*wanted):
            return streams
        lack = f"nothing set aside as {self._set_aside}" if self._set_aside else "no bars yet"
        raise InputError(f"{self.database.path} has {lack}")

    def pick(self, *wanted: str | None, hint: str = "") -> Stream:
        """The one stream that matches. `hint` is a flag that takes several."""
        streams = self.at_least_one(*wanted)
        if len(streams) > 1:
            listed = ", ".join(map(str, streams[:_LISTED])) + ", ..." * (len(streams) > _LISTED)
            raise InputError(
                f"{len(streams)} streams match ({listed}); choose one with --exchange, --symbol "
                f"and --timeframe{hint and f', or take them all with {hint}'}"
            )
        return streams[0]

    def summaries(self, *wanted: str | None) -> list[StreamSummary]:
        """What was last published of each of the `streams`."""
        return [self.summary(stream) for stream in self.streams(*wanted)]

    def summary(self, stream: Stream) -> StreamSummary:
        with self._reading(stream) as (rows, checkpoint):
            return stored_summary(rows, checkpoint)

    def run(self, stream: Stream) -> Run:
        """The stream's bars, and the records that the daemon last ran on it.

        Forecasts are read from the file when they are needed.
        """
        with self._reading(stream) as (rows, checkpoint):
            plan, records = checkpoint.read()
            summary, facts = stored_summary(rows, checkpoint), rows.facts(records)
            bars = rows.bars()
            if len(bars) != summary.bars:
                raise ValueError("bars are missing")
        followed = bars[summary.warmup_bars - 1 :]
        reading = partial(self._reading, stream)
        forecasts = {
            name: _StoredForecasts(reading, id_, followed) for name, id_ in records.items()
        }
        plan = plan.with_code_from(self._own) if self._own else plan
        return Run(plan, stream.period, bars, forecasts, summary, facts=facts)

    def facts(self, stream: Stream) -> Facts:
        """What happened to the forward accounts of the records that the daemon last ran."""
        with self._reading(stream) as (rows, checkpoint):
            return rows.facts(checkpoint.read()[1])

    def notes(self) -> dict[str, str]:
        with self.database.transaction() as sql:
            return tables.notes(sql)

    def daemon_is_running(self) -> bool:
        return is_held(self.folder)

    @contextmanager
    def _reading(self, stream: Stream) -> Iterator[tuple[Tables, Checkpoint]]:
        with self.database.transaction() as sql:
            rows = Tables(sql, stream, self._set_aside)
            if not (checkpoint := rows.checkpoint()):
                raise InputError(f"{self.database.path} has nothing of {stream} yet")
            try:
                yield rows, checkpoint
            except (ValueError, TypeError) as error:
                cause = f"{stream}: {str(error).splitlines()[0]}"
                raise DamagedError(self.database.path, cause) from None
