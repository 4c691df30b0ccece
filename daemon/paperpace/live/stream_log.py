"""The log lines that tell of one stream's changes."""

import structlog

from paperpace.clock import Clock
from paperpace.feed.continuity import reset_advice
from paperpace.logs import Reminders
from paperpace.status import State, Status, StreamSummary
from paperpace.times import format_time

log = structlog.get_logger(__name__)

_PROGRESS_SECONDS = 10


class StreamLog:
    def __init__(self, stored: StreamSummary, clock: Clock) -> None:
        self._log = log.bind(**stored.stream._asdict())
        self._progress_lines = Reminders(clock, _PROGRESS_SECONDS)
        self._before = stored
        self._stalled = False
        # Those that the journal holds are logged if they happen again.
        self._failed = {name for name, strategy in stored.strategies.items() if strategy.error}

    def resumed(self, summary: StreamSummary, history: int, now: int) -> None:
        """Say where the settings and the journal differ."""
        self._failed = set()
        if summary.first_bar is None:
            return
        for name in self._before.strategies:
            if name not in summary.strategies:
                self._log.warning(
                    "a strategy is left out, as the settings do not name it; its record is kept",
                    strategy=name,
                )
        advice = reset_advice(summary.stream)
        if self._before.scored and (missing := summary.warmup_bars - summary.bars) > 0:
            self._log.warning(
                f"the new warm-up needs {missing} more bars than are stored, and waits for them;"
                f" to fetch earlier bars instead, {advice}"
            )
        if history and now - history < summary.first_bar:
            self._log.info(
                f"history is fetched only when a stream first starts; for more, {advice}",
                first_bar=format_time(summary.first_bar),
            )

    def posted(self, status: Status) -> None:
        before, self._before = self._before, status
        was_stalled, self._stalled = self._stalled, status.state is State.STALLED
        if self._stalled and not was_stalled:
            self._log.warning("stalled: the next bar is overdue", error=status.error)
        for name, strategy in status.strategies.items():
            if strategy.error and name not in self._failed:
                self._failed.add(name)
                self._log.error("a strategy failed", strategy=name, error=strategy.error)
        if status.bars > before.bars:
            self._bars(status, status.bars - before.bars)

    def _bars(self, status: Status, count: int) -> None:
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
