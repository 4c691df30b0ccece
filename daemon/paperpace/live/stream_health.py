"""A stream's state, from how recent its bars are and what is going wrong."""

from paperpace.clock import Clock
from paperpace.exchange.client import Exchange
from paperpace.feed.feed import Feed
from paperpace.health import ErrorKind
from paperpace.status import Board, State, Status, StreamSummary
from paperpace.stream import Stream
from paperpace.times import SECOND
from paperpace_strategies.features.bars import Bars

_OVERDUE = 10 * SECOND
_OF_ONE_REQUEST = (ErrorKind.REFUSED, ErrorKind.BAD_REPLY)


class StreamHealth:
    def __init__(
        self, stream: Stream, exchange: Exchange, feed: Feed, board: Board, clock: Clock
    ) -> None:
        self._period, self._exchange, self._feed = stream.period, exchange, feed
        self._board, self._clock = board, clock
        # A bar may be three periods late, within limits, before the stream counts as stalled.
        self._grace = min(max(3 * self._period, 15 * SECOND), exchange.patience + 60 * SECOND)
        self._progressed: float | None = None  # On the monotonic clock.
        self._caught_up = False
        self._delay_seconds: float | None = None
        self._error_since: int | None = None
        self.failure: str | None = None
        """Why the stream has stopped."""

    def resumed(self) -> None:
        """However long that took, the wait for bars starts now."""
        self._progressed = self._clock.monotonic()

    def polled(self, stored: Bars, *, caught_up: bool) -> None:
        if not len(stored):
            self._caught_up |= caught_up
            return
        if self._caught_up:
            close = int(stored["time"][-1]) + self._period
            self._delay_seconds = (self._exchange.clock.now() - close) / SECOND
        self._progressed, self._caught_up = self._clock.monotonic(), caught_up

    def status(self, summary: StreamSummary) -> Status:
        (error, kind), lateness = self._error(), self._lateness(summary)
        self._error_since = (self._error_since or self._exchange.clock.now()) if error else None
        return Status(
            **vars(summary),
            state=self._state(summary, lateness),
            error=error,
            error_kind=kind,
            error_since=self._error_since,
            overdue=lateness > _OVERDUE,
            publish_delay_seconds=self._delay_seconds,
        )

    def changed_since(self, posted: Status) -> bool:
        lateness = self._lateness(posted)
        now = self._state(posted, lateness), self._error()[0], lateness > _OVERDUE
        return now != (posted.state, posted.error, posted.overdue)

    def _lateness(self, summary: StreamSummary) -> int:
        """Milliseconds since the next bar should have closed and settled."""
        if summary.last_bar is None:
            return 0
        due = summary.last_bar + 2 * self._period + self._exchange.settle
        return self._exchange.clock.now() - due

    def _state(self, summary: StreamSummary, lateness: int) -> State:
        if self.failure:
            return State.FAILED
        if lateness > self._grace and self._idle() > self._grace:
            return State.STALLED
        if summary.bars < summary.warmup_bars:
            return State.WARMING_UP
        return State.LIVE if self._caught_up and lateness <= self._grace else State.CATCHING_UP

    def _idle(self) -> float:
        """Milliseconds without progress."""
        since = self._progressed
        return 0 if since is None else (self._clock.monotonic() - since) * SECOND

    def _error(self) -> tuple[str | None, ErrorKind | None]:
        if own := self.failure or self._board.journal_error:
            return own, None
        if ban := self._exchange.ban:
            return ban, ErrorKind.RATE_LIMITED
        if error := self._feed.error:
            return str(error), None if error.kind in _OF_ONE_REQUEST else error.kind
        return None, None
