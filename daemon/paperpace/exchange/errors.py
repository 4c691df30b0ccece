"""A request that failed, sorted by kind and put in plain words."""

import re

import ccxt

from paperpace.health import ErrorKind

_EXPLANATIONS = {
    ErrorKind.UNREACHABLE: "cannot be reached",
    ErrorKind.TIMEOUT: "did not answer in time",
    ErrorKind.RATE_LIMITED: "asks for fewer requests",
    ErrorKind.BLOCKED: "refuses this address, probably for its country",
    ErrorKind.REFUSED: "refused the request",
    ErrorKind.BAD_REPLY: "sent a reply that cannot be used",
}
_KINDS = (
    (ccxt.RequestTimeout, ErrorKind.TIMEOUT),
    ((ccxt.DDoSProtection, ccxt.RateLimitExceeded), ErrorKind.RATE_LIMITED),
    (ccxt.NetworkError, ErrorKind.UNREACHABLE),
    ((ccxt.BadRequest, ccxt.AuthenticationError), ErrorKind.REFUSED),
)
_STATUSES = {
    403: ErrorKind.BLOCKED,
    451: ErrorKind.BLOCKED,
    418: ErrorKind.RATE_LIMITED,
    429: ErrorKind.RATE_LIMITED,
    504: ErrorKind.TIMEOUT,
}
_DETAIL_CHARACTERS = 200
_LOGIN = re.compile(r"(?<=://)[^/\s]*@")  # aiohttp quotes a proxy's whole URL.
_OPEN_TO_THE_US = ("kraken", "coinbase")


class FeedError(Exception):
    """Nothing was learned from this request. Ask again later."""

    def __init__(self, exchange: str, kind: ErrorKind, detail: str) -> None:
        detail = " ".join(_LOGIN.sub("", detail).removeprefix(exchange).split())
        message = f"{exchange} {_EXPLANATIONS[kind]} ({detail[:_DETAIL_CHARACTERS]})"
        if kind is ErrorKind.BLOCKED:
            others = " or ".join(name for name in _OPEN_TO_THE_US if name != exchange)
            message += f": try another --exchange, such as {others}"
        super().__init__(message)
        self.kind = kind


def kind_of_status(status: int) -> ErrorKind | None:
    """What an HTTP status means on any venue. ccxt sorts these differently from one to the next."""
    return _STATUSES.get(status, ErrorKind.UNREACHABLE if status >= 500 else None)


def feed_error(exchange: str, error: Exception) -> FeedError:
    """Sort whatever ccxt raised. On a strange reply its parsers can raise anything."""
    if isinstance(error, FeedError):
        return error
    kind = next((kind for types, kind in _KINDS if isinstance(error, types)), ErrorKind.BAD_REPLY)
    if type(error) is ccxt.ExchangeError and not error.__cause__:  # The venue's own message.
        kind = ErrorKind.REFUSED
    # ccxt's message for a failed connection is only the URL. The reason is in the cause.
    return FeedError(exchange, kind, str(error.__cause__ or "") or str(error) or repr(error))
