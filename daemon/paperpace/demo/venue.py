"""What the stand-in needs to know of a protocol, and the terms that all protocols share."""

from bisect import bisect_left
from collections.abc import Mapping, Sequence
from enum import StrEnum, auto
from typing import NamedTuple, Protocol, Self

from aiohttp import web

from paperpace_strategies.features.bars import Bars


class Endpoint(StrEnum):
    MARKETS = auto()
    TIME = auto()
    BARS = auto()
    QUOTES = auto()
    FUNDING = auto()


class Listing(NamedTuple):
    base: str
    quote: str
    settle: str
    """Empty on a spot market. Any other is a perpetual."""
    active: bool = True

    @classmethod
    def of(cls, symbol: str) -> Self:
        pair, _, settle = symbol.partition(":")
        base, quote = pair.split("/")
        return cls(base, quote, settle)

    @property
    def kind(self) -> str:
        return {"": "spot", self.base: "inverse"}.get(self.settle, "linear")


class BarRow(NamedTuple):
    """A bar on its way out. Its values are text, so a fault can put anything there."""

    time: int
    open: str | None
    high: str | None
    low: str | None
    close: str | None
    volume: str | None

    @property
    def prices(self) -> tuple[str | None, ...]:
        return self.open, self.high, self.low, self.close


class QuoteRow(NamedTuple):
    time: int
    market: Listing
    bid: str | None
    ask: str | None


class FundingRow(NamedTuple):
    time: int
    market: Listing
    rate: str | None


class Venue(Protocol):
    """The public REST calls of an exchange."""

    @property
    def routes(self) -> Mapping[str, Endpoint]: ...

    def name(self, market: Listing, period: int) -> tuple[str, ...]:
        """What the venue calls a stream."""

    def wanted(self, request: web.Request) -> tuple[str, ...]:
        """The `name` of the stream that a request for bars is about."""

    def page(self, request: web.Request, begun: Bars, period: int, now: int) -> Bars:
        """Choose the bars to send, oldest first. May raise an HTTP error."""

    def bars(
        self, request: web.Request, rows: Sequence[BarRow], period: int, now: int
    ) -> object: ...

    def is_about(self, request: web.Request, market: Listing) -> bool:
        """Whether a request for quotes or funding takes in this market."""

    def quotes(self, request: web.Request, rows: Sequence[QuoteRow]) -> object: ...

    def funding(self, request: web.Request, settled: Sequence[FundingRow]) -> object:
        """Choose from all the rates so far, which are given oldest first."""

    def markets(self, request: web.Request, markets: Sequence[Listing]) -> object: ...

    def time(self, now: int) -> object: ...

    def unknown_symbol(self) -> web.Response: ...

    def too_many_requests(self) -> web.Response: ...


def between(bars: Bars, first: float, last: float) -> Bars:
    """The bars that open in a span, both ends included."""
    return bars[bisect_left(bars["time"], first) : bisect_left(bars["time"], last + 1)]


def number(request: web.Request, name: str, default: int) -> int:
    try:
        return int(request.query.get(name, default))
    except ValueError:
        raise web.HTTPBadRequest(text=f"{name} must be a whole number") from None
