"""What to tell: the difference between the board and what has been told already."""

from collections.abc import Iterator

from paperpace.clock import Clock
from paperpace.outputs.notify import messages
from paperpace.outputs.notify.conclusions import Conclusions
from paperpace.outputs.notify.notified import Notified
from paperpace.outputs.notify.services import Message
from paperpace.outputs.notify.stalls import GATHER_SECONDS, STRAGGLER_SECONDS, Stalls
from paperpace.outputs.notify.stopwatches import Stopwatches
from paperpace.status import Board, State, Status
from paperpace.times import SECOND
from paperpace.views.strategies import failed

_WHOLE_STREAM = ""


class News:
    """Each kind waits a few seconds, so that what befalls many streams is one message."""

    def __init__(
        self, notified: Notified, board: Board, clock: Clock, digest_period: int | None
    ) -> None:
        self._notified, self._board, self._clock = notified, board, clock
        self._digest_seconds = digest_period / SECOND if digest_period else None
        self._stopwatches = Stopwatches(clock)
        self._stalls = Stalls(notified.stalls, self._stopwatches)
        self._conclusions = Conclusions(notified.conclusions)
        self.see = self._conclusions.see

    def take(self) -> list[Message]:
        statuses = list(self._board.statuses.values())
        found = [
            *self._journal(),
            *self._failures(statuses, wait=True),
            *self._stalls.news(self._board, self._clock.wall()),
            *self._changes(statuses),
            *self._digest(statuses),
        ]
        self._stopwatches.end_round()
        return found

    def take_last(self) -> list[Message]:
        """A daemon whose streams have all failed exits, and must say so first."""
        return list(self._failures(list(self._board.statuses.values()), wait=False))

    def _gathered(self, kind: str) -> bool:
        return self._stopwatches.read(kind) >= GATHER_SECONDS

    def _journal(self) -> Iterator[Message]:
        error = self._board.journal_error
        if bool(error) != self._notified.journal_failing and self._gathered("journal"):
            self._notified.journal_failing = bool(error)
            yield messages.journal(error)

    def _failures(self, statuses: list[Status], *, wait: bool) -> Iterator[Message]:
        told, new = self._notified.failures, []
        for status in statuses:
            name, parts = str(status.stream), _failed_parts(status)
            if name in told and status.state is State.LIVE:  # Until then a restart shows none.
                told[name] &= parts
            new += [(status, part) for part in sorted(parts.difference(told.get(name, ())))]
        if not new or (wait and not self._gathered("failures")):
            return
        for status, part in new:
            told.setdefault(str(status.stream), set()).add(part)
        if streams := [status for status, part in new if part == _WHOLE_STREAM]:
            yield messages.streams_failed(streams)
        if strategies := [(status, part) for status, part in new if part != _WHOLE_STREAM]:
            yield messages.strategies_failed(strategies)

    def _changes(self, statuses: list[Status]) -> Iterator[Message]:
        conclusions = self._conclusions
        if (suspect := conclusions.suspect(statuses)) and self._gathered("suspect"):
            conclusions.mark_told(suspect)
            yield messages.too_good(suspect)
        held = [status for status in conclusions.held(statuses) if status not in suspect]
        if held and self._gathered("conclusions"):
            conclusions.mark_told(held)
            yield messages.new_conclusions(held)

    def _digest(self, statuses: list[Status]) -> Iterator[Message]:
        now, period = self._clock.wall(), self._digest_seconds
        last = self._notified.digest_at = min(self._notified.digest_at or now, now)
        if not period or now < last + period:
            return
        behind = any(status.state is State.CATCHING_UP for status in statuses)
        if not behind or self._stopwatches.read("digest") >= STRAGGLER_SECONDS:
            self._notified.digest_at = now - (now - last) % period
            yield messages.digest(statuses)


def _failed_parts(status: Status) -> set[str]:
    strategies = set(failed(status))
    return strategies | {_WHOLE_STREAM} if status.state is State.FAILED else strategies
