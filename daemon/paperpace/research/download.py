"""An exchange's closed bars in a file: fetched through the feed, and never fetched twice."""

from contextlib import aclosing
from pathlib import Path

import numpy as np
import structlog

from paperpace.bar_files import BarFile, Series, read_series
from paperpace.bar_files.plain import read_plain
from paperpace.clock import Clock
from paperpace.errors import FatalError, InputError
from paperpace.exchange.client import Exchange
from paperpace.exchange.errors import FeedError
from paperpace.feed.continuity import OVERLAP_BARS, DiscontinuityError, are_other_markets
from paperpace.feed.feed import Feed
from paperpace.progress import ShowProgress, no_progress
from paperpace.research.unfinished import Unfinished
from paperpace.stream import Stream
from paperpace.times import DAY, format_time
from paperpace_strategies.features.bars import NO_BARS, Bars, joined, jumps

log = structlog.get_logger(__name__)

_ATTEMPTS = 7  # About half a minute.
_LONGEST_PAUSE_SECONDS = 300
_DEFAULT_SPAN = 365 * DAY
_WAY_OUT = "choose another name, or give --force to replace it"


class Download:
    def __init__(
        self,
        exchange: Exchange,
        stream: Stream,
        output: Path,
        clock: Clock,
        show: ShowProgress = no_progress,
    ) -> None:
        self._exchange, self._stream, self._output, self._show = exchange, stream, output, show
        self._feed = Feed(exchange, stream, clock, _ATTEMPTS)
        exchange.longest_pause_seconds = _LONGEST_PAUSE_SECONDS
        self._unfinished = Unfinished(output, stream)

    async def run(self, since: int | None, until: int | None, *, force: bool = False) -> Series:
        """Add the bars that open from `since` up to but not at `until`, and give all in the file.

        A negative time counts back from the present. With `force` the file starts afresh.
        """
        file = BarFile(self._output, force=force)
        known = NO_BARS if force else self._read_existing()
        try:
            start, end = self._range(since, until, await self._feed.connect(), known)
            bars = await self._around(known, start, end)
        except FeedError as error:
            raise FatalError(f"{error}; run the same command again to go on") from None
        except DiscontinuityError as error:
            raise FatalError(f"{self._stream}: {error}; run the same command again") from None
        if not len(bars):
            raise InputError(
                f"{self._stream}: the exchange gives no closed bars "
                f"from {format_time(start)} to {format_time(end)}"
            )
        if len(bars) > len(known):
            file.write(bars)
        self._unfinished.remove()
        self._warn(bars, start, end)
        return Series(bars, self._stream.period)

    def _read_existing(self) -> Bars:
        """The bars at their true times. `BarFile` has seen to it that the columns are plain."""
        path = self._output
        if not path.exists() or not (plain := read_plain(path)):
            return NO_BARS
        series = read_series([path], at_least=1, on_grid=False)
        if plain.bars["time"][0] not in series.bars["time"]:
            raise InputError(f"{path}: its times are not Unix milliseconds; {_WAY_OUT}")
        if series.period not in (0, self._stream.period):
            raise InputError(f"{path}: it has {series.described()}; {_WAY_OUT}")
        return series.bars

    def _range(
        self, since: int | None, until: int | None, closed: int, known: Bars
    ) -> tuple[int, int]:
        def absolute(time: int) -> int:
            return max(self._exchange.clock.now() + time, 0) if time < 0 else time

        end = closed if until is None else min(absolute(until), closed)
        usual = int(known["time"][0]) if len(known) else max(end - _DEFAULT_SPAN, 0)
        start = usual if since is None else absolute(since)
        if start >= end:
            raise InputError(
                f"no bar has both opened since {format_time(start)} and closed; check --since"
                if end == closed
                else f"--until ({format_time(end)}) must be after --since ({format_time(start)})"
            )
        return start, end

    async def _around(self, known: Bars, start: int, end: int) -> Bars:
        if not len(known):
            return await self._fetch(start, end, NO_BARS)
        shared = await self._shared_with_exchange(known)
        if shared is None:
            raise InputError(
                f"{self._output}: its last bars are not those that the exchange gives for "
                f"{self._stream}, so nothing is added to it; {_WAY_OUT}"
            )
        times, period = known["time"], self._stream.period
        before, first, last = NO_BARS, int(times[0]), int(times[-1])
        if start <= first - period:  # Reaching into the file makes a hole next to it show.
            before = await self._fetch(start, int(times[:OVERLAP_BARS][-1]) + 1, NO_BARS)
        after = await self._fetch(last + period, end, shared)
        return joined(before[before["time"] <= first - period], known, after)

    async def _shared_with_exchange(self, bars: Bars) -> Bars | None:
        """Those of the last bars that the exchange has too. None if it is another market."""
        ours = bars[-OVERLAP_BARS:]
        first, last = ours["time"][[0, -1]].tolist()
        theirs = joined(NO_BARS, *[page async for page in self._feed.span(first, last + 1)])
        if not len(theirs) and not self._exchange.quirks.shallow:  # That says nothing against ours.
            raise self._exchange.bad_reply(
                f"it gives no bars around {format_time(last)}, where those saved end"
            )
        shared: Bars = ours[np.isin(ours["time"], theirs["time"])]
        if 2 * len(shared) <= len(ours) or are_other_markets(ours, theirs):
            return None
        if differing := sorted(set(ours.tolist()) - set(theirs.tolist())):
            log.warning(
                f"the exchange now gives {len(differing)} of the last saved bars differently;"
                " they are kept as they are",
                first=format_time(differing[0][0]),
            )
        return shared

    async def _fetch(self, start: int, end: int, taken: Bars) -> Bars:
        if start >= end:
            return NO_BARS
        path, saved = self._unfinished.find(start)
        if len(saved) and await self._shared_with_exchange(saved) is None:
            self._unfinished.remove()  # As after a change of `base_url`.
            path, saved = self._unfinished.find(start)
        with self._unfinished.continuing(path, saved) as save:
            pages = [saved]
            taken = saved[-OVERLAP_BARS:] if len(saved) else taken
            span = self._feed.span(
                start, end, taken, lambda at: self._show(at - start, end - start)
            )
            async with aclosing(span):
                async for page in span:
                    save(page)
                    pages.append(page)
        bars = joined(*pages)
        return bars[slice(*np.searchsorted(bars["time"], [start, end]))]

    def _warn(self, bars: Bars, start: int, end: int) -> None:
        first, last, period = int(bars["time"][0]), int(bars["time"][-1]), self._stream.period
        if first - start >= period:
            log.warning(f"the exchange gives no bars before {format_time(first)}")
        if end - last > period:
            log.warning(f"the exchange gives no closed bars after {format_time(last)}")
        for time in bars["time"][jumps(bars)[-1:]].tolist():
            log.warning(
                f"the price jumps fivefold or more at {format_time(time)}, as after a split"
            )
