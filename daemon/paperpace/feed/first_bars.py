"""Where a new stream starts: exactly a warm-up's worth of bars before the first to be scored."""

from collections.abc import Awaitable, Callable

import numpy as np
import structlog

from paperpace.feed.continuity import DiscontinuityError
from paperpace.feed.poller import Batch, Poller
from paperpace.stream import Stream
from paperpace_strategies.features.bars import joined

log = structlog.get_logger(__name__)

# On a market with gaps the warm-up spans more periods than it has bars.
_LOOK_BACK_FACTORS = (1, 4, 16, 64)


class FirstBars:
    """Reads from `count` bars before the time `end`, or from as far back as the series goes.

    The start is chosen before any hole is waited for, so that the history shares that wait.
    """

    def __init__(
        self,
        new_poller: Callable[[int], Poller],
        poll: Callable[[Poller], Awaitable[Batch]],
        count: int,
        end: int,
        stream: Stream,
    ) -> None:
        self._new_poller, self._poll = new_poller, poll
        self._count, self._end, self._period = count, end, stream.period
        self._log = log.bind(**stream._asdict())
        self._earliest = 1  # Or just after the last break in the series.
        self.is_short = False
        """Whether the exchange had too few bars."""

    async def read(self, *, has_history: bool) -> tuple[Poller, Batch]:
        """Give the bars so far, and the poller that goes on from them."""
        while True:
            try:
                poller, batches = await self._start(has_history)
                while not self._is_complete(poller):
                    batches.append(await self._poll(poller))
                break
            except DiscontinuityError as error:
                self._log.warning(f"{error}; starting after that")
                self._earliest = error.time
        spare = self._found(poller, batches) - self._count
        self.is_short = spare < 0 and self._earliest == 1
        bars = joined(*(batch.bars for batch in batches))[max(spare, 0) :]
        revised = joined(*(batch.revised for batch in batches))
        revised = revised[np.isin(revised["time"], bars["time"])]
        return poller, Batch(bars, batches[-1].caught_up, revised)

    async def _start(self, has_history: bool) -> tuple[Poller, list[Batch]]:
        found = -1
        for factor in _LOOK_BACK_FACTORS:
            start = max(self._end - factor * self._count * self._period, self._earliest)
            poller = self._new_poller(start)
            batches = [await self._poll(poller)]
            while poller.search.is_reading_on and poller.search.holes.frontier < self._end:
                batches.append(await self._poll(poller))
            before, found = found, self._found(poller, batches)
            is_younger = has_history and not found
            if found >= self._count or found <= before or is_younger or start == self._earliest:
                break
        return poller, batches

    def _found(self, poller: Poller, batches: list[Batch]) -> int:
        """A bar that only waits for its successor is the last of the warm-up, and counts."""
        search, end = poller.search, self._end
        taken = sum(int(batch.bars["time"].searchsorted(end)) for batch in batches)
        return taken + search.holes.count_before(end) + ((search.unclosed or end) < end)

    def _is_complete(self, poller: Poller) -> bool:
        awaited = poller.search.unclosed == poller.expected >= self._end - self._period
        return poller.expected >= self._end or poller.search.exhausted or awaited
