"""How long a condition has held, when it is looked at in rounds."""

from collections.abc import Hashable

from paperpace.clock import Clock


class Stopwatches:
    """One starts when it is first read, and stops if a round passes without a reading."""

    def __init__(self, clock: Clock) -> None:
        self._clock = clock
        self._running: dict[Hashable, float] = {}
        self._read: dict[Hashable, float] = {}

    def read(self, *name: Hashable) -> float:
        now = self._clock.monotonic()
        return now - self._read.setdefault(name, self._running.get(name, now))

    def end_round(self) -> None:
        self._running, self._read = self._read, {}
