"""An exchange's closed bars in a file: fetched through the feed, and never fetched twice."""

from collections.abc import Callable
from contextlib import aclosing, suppress
from pathlib import Path

import numpy as np
import polars as pl
import structlog

from paperpace.bar_files import Series, check_output, read_series, write_bars
from paperpace.clock import Clock
from paperpace.errors import FatalError, InputError
from paperpace.exchange.client import Exchange
from paperpace.exchange.errors import FeedError
from paperpace.feed.feed import Feed
from paperpace.research.unfinished import Unfinished
from paperpace.stream import Stream
from paperpace.times import DAY, format_time
from paperpace_strategies.features.bars import BAR, NO_BARS, Bars, joined

log = structlog.get_logger(__name__)

_ATTEMPTS = 7  # About half a minute.
_COMPARED_BARS = 16
_LONGEST_PAUSE_SECONDS = 300
_DEFAULT_SPAN = 365 * DAY


class Download:
    """`on_progress` is told how many periods are behind it, and of how many."""

    def __init__(
        self,
        exchange: Exchange,
        stream: Stream,
        output: Path,
        clock: Clock,
        on_progress: Callable[[int, int], None] = lambda *_: None,
    ) -> None:
        self._stream, self._output, self._on_progress = stream, output, on_progress
        self._feed = Feed(exchange, stream, clock, _ATTEMPTS)
        self._exchange = exchange
        exchange.longest_pause_seconds = _LONGEST_PAUSE_SECONDS
        self._unfinished = Unfinished(output, stream)

    async def run(self, since: int | None, until: int | None) -> Series:
        """Add the bars that open from `since` up to but not at `until`, and give all in the file.

        A negative time counts back from the present.
        """
        if not self._output.parent.is_dir():
            raise InputError(f"{self._output}: there is no folder {self._output.parent}")
        check_output(self._output, inputs=())
        stamp, known = _stamp(self._output), _read_existing(self._output)
        try:
            start, end = self._range(since, until, await self._feed.connect(), known)
            bars = await self._around(known, start, end)
        except FeedError as error:
            raise FatalError(f"{error}; run the same command again to go on") from None
        if not len(bars):
            raise InputError(
                f"{self._stream}: the exchange gives no closed bars "
                f"from {format_time(start)} to {format_time(end)}"
            )
        if _stamp(self._output) != stamp:
            raise InputError(f"{self._output}: it changed during the download; run this again")
        if len(bars) > len(known):
            write_bars(self._output, bars)
        self._unfinished.remove()
        self._report_shortfall(bars, start, end)
        return Series(bars, self._stream.period)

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
        await self._check_market(known)
        first, last = int(known["time"][0]), int(known["time"][-1])
        before = await self._fetch(start, first - self._stream.period + 1, NO_BARS)
        return joined(before, known, await self._fetch(last + 1, end, known[-_COMPARED_BARS:]))

    async def _check_market(self, ours: Bars) -> None:
        differing = await self._differing(ours)
        if differing is None:
            raise InputError(
                f"{self._output}: its last bars are not those that the exchange gives for "
                f"{self._stream}, so nothing is added to it; choose another name"
            )
        if differing:
            log.warning(
                f"the exchange now gives {len(differing)} of the file's last bars differently;"
                " they are kept as they are",
                first=format_time(differing[0]),
            )

    async def _differing(self, bars: Bars) -> list[int] | None:
        """When the last bars differ from the exchange's. None if most do: it is another market."""
        ours = bars[-_COMPARED_BARS:].tolist()
        span = self._feed.span(ours[0][0], ours[-1][0] + 1)
        theirs = {bar async for page in span for bar in page.tolist()}
        if not theirs and not self._exchange.quirks.shallow:  # That says nothing against ours.
            raise self._exchange.bad_reply(
                f"it gives no bars around {format_time(ours[-1][0])}, where those saved end"
            )
        differing = [bar[0] for bar in ours if bar not in theirs]
        return differing if 2 * len(differing) < len(ours) else None

    async def _fetch(self, start: int, end: int, taken: Bars) -> Bars:
        if start >= end:
            return NO_BARS
        period = self._stream.period
        total = -(-(end - start) // period)
        path, saved = self._unfinished.find(start)
        if len(saved) and await self._differing(saved) is None:  # As after a change of `base_url`.
            self._unfinished.remove()
            path, saved = self._unfinished.find(start)
        with self._unfinished.continuing(path, saved) as save:
            pages = [saved]
            taken = saved[-_COMPARED_BARS:] if len(saved) else taken
            self._on_progress(
                (int(saved["time"][-1]) - start) // period if len(saved) else 0, total
            )
            async with aclosing(self._feed.span(start, end, taken)) as span:
                async for page in span:
                    save(page)
                    pages.append(page)
                    self._on_progress((int(page["time"][-1]) - start) // period, total)
        self._on_progress(total, total)
        bars = joined(*pages)
        return bars[slice(*np.searchsorted(bars["time"], [start, end]))]

    def _report_shortfall(self, bars: Bars, start: int, end: int) -> None:
        first, last, period = int(bars["time"][0]), int(bars["time"][-1]), self._stream.period
        if first - start >= period:
            log.warning(f"the exchange gives no bars before {format_time(first)}")
        if end - last > period:
            log.warning(f"the exchange gives no closed bars after {format_time(last)}")


def _stamp(path: Path) -> int | None:
    return path.stat().st_mtime_ns if path.exists() else None


def _read_existing(path: Path) -> Bars:
    """Only a file with just the plain columns, and times in milliseconds, can be written back."""
    if not path.exists() or (path.is_file() and not path.stat().st_size):
        return NO_BARS
    with suppress(OSError, pl.exceptions.PolarsError):
        head = pl.read_csv(path, n_rows=1, glob=False) if path.is_file() else pl.DataFrame()
        if tuple(head.columns) == BAR.names and head["time"].dtype.is_integer():
            bars = read_series([path], at_least=1).bars
            if head["time"][0] in bars["time"]:
                return bars
    raise InputError(
        f"{path}: it exists, and is not a plain file of bars as `convert` writes them; "
        "choose another name"
    )
