"""One cursor over a stream's bars, for warm-up, catch-up and live alike."""

from typing import NamedTuple, NoReturn

import numpy as np
import structlog

from paperpace.clock import Clock
from paperpace.exchange.client import Exchange
from paperpace.feed.continuity import DiscontinuityError, RecentBars, are_other_markets
from paperpace.feed.screen import Screened
from paperpace.feed.search import Search
from paperpace.logs import Reminders
from paperpace.stream import Stream
from paperpace.times import SECOND, format_time
from paperpace_strategies.features.bars import NO_BARS, Bars, joined, jumps

log = structlog.get_logger(__name__)

_LONG_GAP = 20  # In bars.
_LONG_SILENCE = 30 * SECOND
_MOVED_ROWS = 3
_BREAK_REPLIES, _BREAK_SECONDS = 3, 10  # What it takes to believe that the series is broken.


class Batch(NamedTuple):
    """The outcome of a poll: new closed bars, if any, and whether more are waiting."""

    bars: Bars
    caught_up: bool
    revised: Bars = NO_BARS
    """Bars that were handed out earlier, as the exchange now gives them."""


class Poller:
    """Hands out each closed bar from `start` on, or after those already `taken`, once and in order.

    With an `end` it searches no further, though its last page may hold later bars. Without one
    it follows a series that is traded on, and so does not pass a jump in the price.
    """

    def __init__(
        self,
        exchange: Exchange,
        stream: Stream,
        clock: Clock,
        start: int,
        taken: Bars = NO_BARS,
        end: int | None = None,
    ) -> None:
        self._exchange, self._stream, self._clock = exchange, stream, clock
        self._following = end is None
        start = int(taken["time"][-1]) + stream.period if len(taken) else start
        self.search = Search(exchange, stream, clock, start, end, follows_a_bar=len(taken) > 0)
        self._recent = RecentBars(taken)
        self._breaks: list[float] = []  # When each reply came that showed one, since a sound reply.
        self._gap_warnings = Reminders(clock, 60)

    @property
    def expected(self) -> int:
        """The cursor: the earliest time at which the next bar can open."""
        return self.search.holes.expected

    async def poll(self) -> Batch:
        """Read a page and give what it makes ready. Raises `FeedError` or `DiscontinuityError`."""
        reply = await self.search.advance(self._recent.bars, self._refuse_other_prices)
        count = self._count_before_a_jump(self.search.holes.ready)
        if self.search.silent and not count:
            await self._explain_silence(reply)
        if count or (len(reply.bars) and not len(reply.off_grid)):
            self._breaks.clear()
        old = reply.closed[reply.closed["time"] < self.expected]
        revised = NO_BARS if len(jumps(reply.bars)) else self._recent.revised(old)
        if len(taken := self.search.holes.take(count)):
            self._warn_of_gaps(joined(self._recent.bars[-1:], taken))
            self._recent.add(taken)
            self.search.lost_anchor = False
        return Batch(taken, self.search.caught_up, revised)

    def _refuse_other_prices(self, closed: Bars) -> None:
        if are_other_markets(self._recent.bars, closed):
            self._broken(
                "its past prices are not those already taken, as after a redenomination"
                " or a change of base_url",
                self.expected,
            )

    def _count_before_a_jump(self, ready: Bars) -> int:
        last = self._recent.bars[-1:]
        bars = joined(last, ready)
        for index in jumps(bars)[:1] if self._following else ():
            time = int(bars["time"][index])
            self.search.ask_again(time)
            if index > len(last):
                return int(index) - len(last)
            self._broken(
                f"its price jumps from {bars['close'][index - 1]:g} to {bars['open'][index]:g} at"
                f" {format_time(time)}, as after a redenomination or when a ticker is reused",
                time,
            )
        return len(ready)

    async def _explain_silence(self, reply: Screened) -> None:
        exchange, symbol = self._exchange, self._stream.symbol
        if self._following and len(moved := reply.off_grid["time"]):
            reason = f"its bars now open at other times, such as {format_time(int(moved[-1]))}"
            if len(moved) >= _MOVED_ROWS:
                self._broken(reason, max(int(moved[0]), self.expected))
            raise exchange.bad_reply(f"{symbol}: {reason}")
        if reply.unclosed is not None:
            return
        overdue = self._following and exchange.clock.now() > self.search.due + _LONG_SILENCE
        if overdue and await exchange.is_inactive(symbol):
            raise exchange.not_trading(symbol, "it is delisted or suspended")
        if self.search.lost_anchor:
            raise exchange.bad_reply(f"it has no {symbol} bars, old or new")

    def _broken(self, reason: str, time: int) -> NoReturn:
        self._breaks.append(now := self._clock.monotonic())
        if len(self._breaks) >= _BREAK_REPLIES and now - self._breaks[0] >= _BREAK_SECONDS:
            raise DiscontinuityError(reason, time)
        raise self._exchange.bad_reply(f"{self._stream.symbol}: {reason}")

    def _warn_of_gaps(self, bars: Bars) -> None:
        period = self._stream.period
        missing = np.diff(bars["time"]) // period - 1
        if self.search.lost_anchor and missing[:1].any():
            index, what = 0, "beyond the exchange's reach"
        elif missing.max(initial=0) >= _LONG_GAP and self._gap_warnings.due("gap"):
            index, what = int(missing.argmax()), "missing"
        else:
            return
        log.warning(
            f"{missing[index]} bars are {what}, and count as a gap",
            **self._stream._asdict(),
            since=format_time(int(bars["time"][index]) + period),
        )
