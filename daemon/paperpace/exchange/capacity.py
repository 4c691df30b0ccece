"""Whether an exchange can serve the streams that the settings ask of it, in time."""

import math
from collections.abc import Hashable, Iterable

from paperpace.exchange.client import Exchange
from paperpace.exchange.funding import FUNDING_POLL
from paperpace.exchange.markets import market_types
from paperpace.exchange.quotes import quote_group
from paperpace.stream import Stream
from paperpace.times import SECOND


def overload(exchange: Exchange, streams: Iterable[Stream]) -> str | None:
    """Say so if the rate limit has no room for each bar, a quote after it, and the funding."""
    ours = [stream for stream in streams if stream.exchange == exchange.name]
    quirks, transport = exchange.quirks, exchange.transport
    shortest: dict[Hashable, int] = {}
    for stream in ours:
        group = quote_group(stream.symbol, quirks)
        shortest[group] = min(shortest.get(group, stream.period), stream.period)

    def share(cost: float, least_seconds: float, periods: Iterable[int]) -> float:
        seconds = transport.rate_limit.charge(max(transport.seconds(cost), least_seconds))
        return sum(seconds * SECOND / period for period in periods)

    perpetuals = [FUNDING_POLL for stream in ours if "swap" in market_types(stream.symbol)]
    used = (
        share(quirks.poll_cost, quirks.least_history_seconds, (s.period for s in ours))
        + share(quirks.quote_cost, 0, shortest.values())
        + share(quirks.funding_cost, quirks.least_history_seconds, perpetuals)
    )
    if round(used, 6) <= 1:
        return None
    return (
        f"the bars, quotes and funding of these {len(ours)} streams need"
        f" {math.ceil(100 * used)}% of {exchange.name}'s rate limit, so they will come late:"
        " use fewer streams or longer timeframes"
    )


def never_live(exchange: Exchange, streams: Iterable[Stream]) -> str | None:
    """Say so if a bar is still settling when the next one ends."""
    for stream in streams:
        if stream.exchange == exchange.name and stream.period <= exchange.settle:
            return (
                f"{stream.timeframe} bars end before the one before has settled, so forecasts are"
                f" scored but never live: lower exchanges.{exchange.name}.settle_seconds"
            )
    return None
