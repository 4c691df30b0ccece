"""One stream's life: wait for bars, advance the experiment, commit, publish."""

from collections.abc import Callable
from functools import partial
from typing import NamedTuple

import structlog

from paperpace.clock import Clock
from paperpace.config.settings import Settings
from paperpace.exchange.client import Exchange
from paperpace.feed.feed import Feed
from paperpace.journal.writer import Entry
from paperpace.live.committer import Committer
from paperpace.live.resume import JournaledExperiment
from paperpace.live.workers import Workers
from paperpace.logs import Reminders
from paperpace.status import Board, State, Status
from paperpace.stream import Stream
from paperpace.times import SECOND, format_time, parse_duration

log = structlog.get_logger(__name__)

_PROGRESS_SECONDS = 10
_MOST_LIVE_BARS = 16  # More than this at once is a backlog, even if it reaches the present.


class Shared(NamedTuple):
    """What all streams of a daemon use."""

    settings: Settings
    board: Board
    clock: Clock
    journal: Committer
    workers: Workers


class Runner:
    def __init__(self, stream: Stream, exchange: Exchange, shared: Shared) -> None:
        self.stream = stream
        self._exchange, self._shared = exchange, shared
        self._feed = Feed(exchange, stream, shared.clock)
        self._experiment = JournaledExperiment(shared.journal.database, stream, shared.settings)
        self._summary = self._experiment.last_summary()
        self._log = log.bind(**stream._asdict())
        self._progress_lines = Reminders(shared.clock, _PROGRESS_SECONDS)
        # A bar may be three periods late, within limits, before the stream counts as stalled.
        self._grace = min(max(3 * stream.period, 15 * SECOND), exchange.patience + 60 * SECOND)
        self._progressed: float | None = None  # When bars last came, on the monotonic clock.
        self._caught_up = False
        self._delay: float | None = None
        self._failure: str | None = None
        self._post()

    async def run(self) -> None:
        experiment, now = self._experiment, self._exchange.clock.now
        had_scored = self._summary.scored
        await self._shared.journal.persist(lambda: self._commit(experiment.resume, backlog=True))
        self._post()
        if had_scored:
            self._explain_warm_up()
        history = parse_duration(self._shared.settings.history)
        self._explain_history(history)

        batches = self._feed.batches(self._summary.warmup_bars, history, experiment.taken)
        async for bars, caught_up, revised in batches:
            if len(bars) or len(revised):
                work = partial(experiment.advance, bars, revised, now)
                await self._commit(work, backlog=len(bars) > _MOST_LIVE_BARS)
                if self._caught_up and len(bars):
                    self._delay = (now() - int(bars["time"][-1]) - self.stream.period) / SECOND
                self._caught_up = caught_up
                self._log_bars(self._post(), len(bars))
            else:
                self._caught_up |= caught_up

    def check_health(self) -> None:
        """Publish a change that no bar announces, such as a stall."""
        posted = self._shared.board.statuses[self.stream]
        state = self._state()
        if (state, self._error()) != (posted.state, posted.error):
            self._post()
            if state is State.STALLED and posted.state is not state:
                self._log.warning("stalled: the next bar is overdue", error=self._error())

    def fail(self, reason: str) -> None:
        self._failure = reason
        self._post()

    async def _commit(self, work: Callable[[], Entry], *, backlog: bool) -> None:
        """Only what is on the disk becomes the summary, and so can be published."""
        async with self._shared.workers.result(work, backlog=backlog) as entry:
            await self._shared.journal.commit(entry)
        before, self._summary = self._summary, entry.summary
        if len(entry.bars) or self._progressed is None:
            self._progressed = self._shared.clock.monotonic()
        for name, strategy in entry.summary.strategies.items():
            if strategy.error and strategy != before.strategies.get(name):
                self._log.error("a strategy failed", strategy=name, error=strategy.error)

    def _state(self) -> State:
        summary = self._summary
        if self._failure:
            return State.FAILED
        if summary.last_bar is None:
            return State.WARMING_UP
        due = summary.last_bar + 2 * self.stream.period + self._exchange.settle
        late = self._exchange.clock.now() > due + self._grace
        if late and self._idle() > self._grace:
            return State.STALLED
        if summary.bars < summary.warmup_bars:
            return State.WARMING_UP
        return State.LIVE if self._caught_up and not late else State.CATCHING_UP

    def _idle(self) -> float:
        """Milliseconds without progress. Recomputing at the start is progress."""
        since = self._progressed
        return 0 if since is None else (self._shared.clock.monotonic() - since) * SECOND

    def _error(self) -> str | None:
        of_feed = str(self._feed.error) if self._feed.error else None
        return self._failure or self._shared.board.journal_error or self._exchange.ban or of_feed

    def _post(self) -> Status:
        status = Status(
            **vars(self._summary),
            state=self._state(),
            error=self._error(),
            publish_delay_seconds=self._delay,
        )
        self._shared.board.post(status)
        return status

    def _explain_warm_up(self) -> None:
        if (missing := self._summary.warmup_bars - self._summary.bars) > 0:
            self._log.warning(
                f"the new warm-up needs {missing} more bars than are stored, and waits for them;"
                " to fetch earlier bars instead, use a new data_dir"
            )

    def _explain_history(self, history: int) -> None:
        first = self._summary.first_bar
        if history and first and first > self._exchange.clock.now() - history:
            self._log.info(
                "history is fetched only when a stream first starts; for more, use a new data_dir",
                first_bar=format_time(first),
            )

    def _log_bars(self, status: Status, count: int) -> None:
        if not count:
            return
        if status.state is State.CATCHING_UP and not self._progress_lines.due("bars"):
            return
        line = self._log.bind(
            state=status.state.value, last_bar=format_time(status.last_bar or 0), new=count
        )
        if status.bars < status.warmup_bars:
            line.info("too few bars to start yet", have=status.bars, need=status.warmup_bars)
            return
        forecasts = {name: round(s.probability or 0, 4) for name, s in status.strategies.items()}
        line.info("bars", scored=status.scored, gaps=status.gaps, forecasts=forecasts)
