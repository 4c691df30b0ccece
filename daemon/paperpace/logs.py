"""Logging to stderr: readable on a terminal, and JSON lines anywhere else."""

import logging
import os
import sys
import threading
from collections.abc import Hashable
from contextlib import suppress
from queue import Queue

import structlog
from structlog.typing import Processor

from paperpace.clock import Clock

_MOST_WAITING_LINES = 10_000
_FLUSH_SECONDS = 0.5
_STDERR = 2


class _Stderr(logging.Handler):
    """Looks up `sys.stderr` for each line, because a live display replaces it."""

    def emit(self, record: logging.LogRecord) -> None:
        try:
            sys.stderr.write(self.format(record) + "\n")
        except OSError:  # Losing the reader of the log must not stop the experiment.
            self.handleError(record)


class _QueuedStderr(logging.Handler):
    """Writes on a thread, because a pipe that nobody reads blocks whoever writes to it."""

    def __init__(self) -> None:
        super().__init__()
        self._lines: Queue[str] = Queue()
        self._dropped = 0
        threading.Thread(target=self._write, name="log", daemon=True).start()

    def emit(self, record: logging.LogRecord) -> None:
        if self._lines.qsize() >= _MOST_WAITING_LINES:
            self._dropped += 1
            return
        if self._dropped:
            text = f"{self._dropped:,} lines were dropped, because the log was not being read"
            warning = logging.LogRecord(__name__, logging.WARNING, "", 0, text, None, None)
            self._lines.put(self.format(warning))
            self._dropped = 0
        self._lines.put(self.format(record))

    def flush(self) -> None:
        lines = self._lines
        with lines.all_tasks_done:
            lines.all_tasks_done.wait_for(lambda: not lines.unfinished_tasks, _FLUSH_SECONDS)

    def _write(self) -> None:
        while True:
            line = f"{self._lines.get()}\n".encode(errors="backslashreplace")
            # Stuck in `sys.stderr`, this thread would hold a lock that Python needs to exit.
            with suppress(OSError):
                while line:
                    line = line[os.write(_STDERR, line) :]
            self._lines.task_done()


def configure(level: int = logging.INFO, *, queued: bool = False) -> None:
    """Send our lines, and libraries' warnings, through one format.

    If they are `queued`, logging never waits for stderr.
    """
    common: list[Processor] = [
        structlog.stdlib.add_log_level,
        structlog.processors.TimeStamper(fmt="iso", utc=True),
        structlog.processors.format_exc_info,
    ]
    structlog.configure(
        processors=[*common, structlog.stdlib.ProcessorFormatter.wrap_for_formatter],
        logger_factory=structlog.stdlib.LoggerFactory(),
        wrapper_class=structlog.make_filtering_bound_logger(level),
    )
    renderer: Processor = structlog.processors.JSONRenderer()
    if sys.stderr.isatty():
        renderer = structlog.dev.ConsoleRenderer(
            sort_keys=False, pad_event_to=0, exception_formatter=structlog.dev.plain_traceback
        )
    handler = _QueuedStderr() if queued else _Stderr()
    handler.setFormatter(structlog.stdlib.ProcessorFormatter(renderer, foreign_pre_chain=common))
    logging.basicConfig(handlers=[handler], level=logging.WARNING, force=True)
    logging.getLogger("paperpace").setLevel(level)
    logging.captureWarnings(queued)


def flush() -> None:
    """Give queued lines a moment to be written."""
    for handler in logging.root.handlers:
        handler.flush()


class Reminders:
    """Lets a recurring problem into the log when it first appears, and then at intervals."""

    def __init__(self, clock: Clock, seconds: float = 15 * 60) -> None:
        self._clock, self._seconds = clock, seconds
        self._quiet_until: dict[Hashable, float] = {}

    def due(self, problem: Hashable) -> bool:
        now = self._clock.monotonic()
        if now < self._quiet_until.get(problem, now):
            return False
        self._quiet_until[problem] = now + self._seconds
        return True
