"""Finding, in a few requests, how far back an exchange has a stream's bars."""

from collections.abc import Awaitable, Callable

from paperpace.exchange.client import Exchange
from paperpace.exchange.errors import FeedError
from paperpace.health import ErrorKind
from paperpace.stream import Stream
from paperpace.times import DAY, SECOND
from paperpace_strategies.features.bars import Bars

_LONGEST_HALT_PAGES = 12
_SLOWEST_REQUEST = 30 * SECOND  # The limit moves on while a request waits its turn.


async def find_listing(exchange: Exchange, stream: Stream, start: int) -> int:
    """A time from `start` on that is shortly before the first bar. The page at `start` is empty."""
    has_days = stream.period < DAY and "1d" in exchange.timeframes(stream.symbol)
    day = await _first_day(exchange, stream._replace(timeframe="1d"), start) if has_days else None
    return await _by_halving(exchange, stream, start) if day is None else max(day, start)


async def find_depth(exchange: Exchange, stream: Stream, refused: int) -> int | None:
    """How many periods back a request may reach, if age is why one from `refused` fails."""

    async def is_answered(periods: int) -> bool:
        since = exchange.clock.now() - periods * stream.period
        return await _page(exchange, stream, since) is not None

    most = (exchange.clock.now() - refused) // stream.period + 1
    if not await is_answered(1):
        return None
    depth = await _furthest(is_answered, 1, most)
    margin = -(-_SLOWEST_REQUEST // stream.period)
    return None if await is_answered(depth + 1 + margin) else max(depth - margin, 1)


async def _first_day(exchange: Exchange, daily: Stream, start: int) -> int | None:
    since = start - DAY
    while since < exchange.clock.now():
        if (bars := await _page(exchange, daily, since)) is None:
            break
        if len(bars):
            return int(bars["time"][0])
        since += (exchange.known_span(daily) - 1) * DAY
    return None


async def _by_halving(exchange: Exchange, stream: Stream, start: int) -> int:
    """Unlike daily bars, this can mistake a very long halt for the time before the listing."""
    page = exchange.known_span(stream) * stream.period
    newest = exchange.clock.now() - page
    most = -((start - newest) // page)

    async def has_bars(pages_back: int) -> bool:
        bars = await _page(exchange, stream, newest - pages_back * page)
        return bars is not None and len(bars) > 0

    pages = empty_from = 0
    while pages <= min(empty_from + _LONGEST_HALT_PAGES, most):
        if await has_bars(pages):
            pages = empty_from = await _furthest(has_bars, pages, most) + 1
        pages += 1
    return max(newest - empty_from * page, start) if empty_from else start


async def _furthest(holds: Callable[[int], Awaitable[bool]], found: int, beyond: int) -> int:
    """The largest number below `beyond` for which something holds, as it does for `found`."""
    while beyond - found > 1:
        middle = (found + beyond) // 2
        found, beyond = (middle, beyond) if await holds(middle) else (found, middle)
    return found


async def _page(exchange: Exchange, stream: Stream, since: int) -> Bars | None:
    """None if the request is refused."""
    try:
        return await exchange.fetch_bars(stream, max(since, SECOND), exchange.page_size(stream))
    except FeedError as error:
        if error.kind is ErrorKind.REFUSED:
            return None
        raise
