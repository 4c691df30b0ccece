"""Whether an exchange can serve the streams that the settings ask of it, in time."""

import math
from collections.abc import Iterable

from paperpace.exchange.client import Exchange
from paperpace.stream import Stream
from paperpace.times import SECOND

_MINUTE = 60 * SECOND


def overload(exchange: Exchange, streams: Iterable[Stream]) -> str | None:
    """Say so if the rate limit leaves no room for one request for each bar of these streams."""
    periods = [stream.period for stream in streams if stream.exchange == exchange.name]
    wanted = sum(_MINUTE / period for period in periods)
    allowed = _MINUTE / SECOND / exchange.poll_seconds
    if round(wanted, 6) <= round(allowed, 6):
        return None
    return (
        f"{exchange.name} allows about {allowed:.0f} requests a minute, and these {len(periods)}"
        f" streams need {math.ceil(wanted)}, so bars will come late:"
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
