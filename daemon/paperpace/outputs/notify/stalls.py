"""Stalls and recoveries, told by exchange so that an outage is one message and its end another."""

from collections.abc import Iterator

from paperpace.outputs.notify import messages
from paperpace.outputs.notify.notified import Stall
from paperpace.outputs.notify.services import Message
from paperpace.outputs.notify.stopwatches import Stopwatches
from paperpace.status import Board, State, Status

GATHER_SECONDS = 5
"""Streams that stall together do so a moment apart."""
NEVER_STARTED_SECONDS = 60
"""A stream with no bar cannot be overdue, so it is stalled after this long with an error."""
MORE_STALLS_SECONDS = 15 * 60
STRAGGLER_SECONDS = 5 * 60
QUIET_AGAIN_SECONDS = 3600
"""A thin market often has no bar. If a stall with no error comes back, it must last this long."""


class Stalls:
    def __init__(self, told: dict[str, Stall], stopwatches: Stopwatches) -> None:
        self._told, self._stopwatches = told, stopwatches
        self._recovered: set[str] = set()

    def news(self, board: Board, now: float) -> Iterator[Message]:
        by_exchange: dict[str, list[Status]] = {exchange: [] for exchange in self._told}
        for status in board.statuses.values():
            if status.state is not State.FAILED:
                by_exchange.setdefault(status.exchange, []).append(status)
        for exchange, statuses in by_exchange.items():
            stall = self._told.pop(exchange, Stall())
            yield from self._recoveries(exchange, stall, statuses)
            if not board.journal_error:  # That stalls every stream, and has a message of its own.
                yield from self._new_stalls(exchange, stall, statuses, now)
            if stall.last_bars:
                self._told[exchange] = stall

    def _new_stalls(
        self, exchange: str, stall: Stall, statuses: list[Status], now: float
    ) -> Iterator[Message]:
        new = [s for s in statuses if str(s.stream) not in stall.last_bars and self._is_stalled(s)]
        if not new:
            return
        newest_close = max((s.last_bar + s.period for s in statuses if s.last_bar), default=0)
        # Longer timeframes stall later. With no bar from the exchange since, that is no news.
        is_news = not stall.last_bars or newest_close != stall.newest_close
        if is_news:
            too_soon = stall.last_bars and now < stall.told_at + MORE_STALLS_SECONDS
            if self._stopwatches.read("stall", exchange) < GATHER_SECONDS or too_soon:
                return
            stall.told_at, stall.newest_close = now, newest_close
            yield messages.stalled(new, statuses)
        stall.last_bars |= {str(status.stream): status.last_bar for status in new}

    def _is_stalled(self, status: Status) -> bool:
        if status.last_bar is None and status.error:
            return self._stopwatches.read("start", status.stream) >= NEVER_STARTED_SECONDS
        if status.state is not State.STALLED:
            return False
        if str(status.stream) in self._recovered and not status.error:
            return self._stopwatches.read("quiet", status.stream) >= QUIET_AGAIN_SECONDS
        return True

    def _recoveries(self, exchange: str, stall: Stall, statuses: list[Status]) -> Iterator[Message]:
        told = {str(s.stream): s for s in statuses if str(s.stream) in stall.last_bars}
        back = {
            name: status
            for name, status in told.items()
            if status.state in (State.LIVE, State.WARMING_UP)
            and status.last_bar != stall.last_bars[name]
        }
        only_some = 0 < len(back) < len(told)
        if only_some and self._stopwatches.read("recovery", exchange) < STRAGGLER_SECONDS:
            back = {}
        stall.last_bars = {name: stall.last_bars[name] for name in told if name not in back}
        if back:
            self._recovered |= set(back)
            yield messages.recovered(list(back.values()), behind=len(stall.last_bars))
