"""A request that failed, sorted by kind and put in plain words."""

import os
import re

import aiohttp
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
    ((ccxt.DDoSProtection, ccxt.RateLimitExceeded), ErrorKind.RATE_LIMITED),
    (ccxt.RequestTimeout, ErrorKind.TIMEOUT),
    (ccxt.NetworkError, ErrorKind.UNREACHABLE),
    ((ccxt.NullResponse, ccxt.BadResponse), ErrorKind.BAD_REPLY),
    (ccxt.ExchangeError, ErrorKind.REFUSED),
)
_STATUSES = {
    403: ErrorKind.BLOCKED,
    451: ErrorKind.BLOCKED,
    418: ErrorKind.RATE_LIMITED,
    429: ErrorKind.RATE_LIMITED,
    504: ErrorKind.TIMEOUT,
}
_DETAIL_CHARACTERS = 200
_REQUEST = re.compile(r"^(GET|POST) \S+")  # ccxt puts it ahead of the venue's words.
_OPEN_TO_THE_US = ("kraken", "coinbase")


class FeedError(Exception):
    """Nothing was learned from this request. Ask again later."""

    def __init__(self, exchange: str, kind: ErrorKind, detail: str, what: str = "") -> None:
        detail = "".join(filter(str.isprintable, " ".join(detail.split())[:_DETAIL_CHARACTERS]))
        message = f"{exchange} {what or _EXPLANATIONS[kind]} ({detail})"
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
    if isinstance(error.__cause__, aiohttp.ClientError | OSError):
        return FeedError(exchange, *_network_failure(error.__cause__))
    for types, kind in _KINDS:
        if isinstance(error, types):
            words = _REQUEST.sub("", str(error).removeprefix(exchange).strip())
            return FeedError(exchange, kind, words)
    return FeedError(exchange, ErrorKind.BAD_REPLY, "it does not have the usual form")


def _network_failure(error: Exception) -> tuple[ErrorKind, str]:
    """aiohttp's own text is for programmers, and can quote a proxy's password."""
    match error:
        case TimeoutError():
            return ErrorKind.TIMEOUT, "the request was given up"
        case aiohttp.ClientPayloadError():
            return ErrorKind.BAD_REPLY, "it was cut short"
        case aiohttp.ClientHttpProxyError(status=status):
            proxy = error.request_info.real_url
            reason = f"the proxy at {proxy.host}:{proxy.port} answered HTTP {status}"
        case aiohttp.ClientResponseError():
            return ErrorKind.BAD_REPLY, "it is not valid HTTP"
        case aiohttp.ClientConnectorDNSError(host=host):
            reason = f"the name {host} cannot be looked up"
        case aiohttp.ClientConnectorCertificateError(host=host):
            reason = f"the certificate of {host} is not trusted"
        case aiohttp.ClientSSLError(host=host, port=port):
            reason = f"no secure connection can be made to {host}:{port}"
        case aiohttp.ClientConnectorError(host=host, port=port, errno=int(number)):
            reason = f"{host}:{port}: {os.strerror(number).lower()}"
        case aiohttp.ClientConnectorError(host=host, port=port):
            reason = f"no connection can be made to {host}:{port}"
        case _:
            reason = "the connection was lost"
    return ErrorKind.UNREACHABLE, reason
