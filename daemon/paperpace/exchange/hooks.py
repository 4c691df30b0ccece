"""The subclass of a ccxt client that hands its waiting, its replies and its time to us."""

from collections.abc import Mapping
from functools import cache
from typing import Any, Protocol

from paperpace.times import SECOND


class Hooks(Protocol):
    def now(self) -> int: ...

    async def before_request(self, cost: float) -> None: ...

    def on_reply(self, status: int, headers: Mapping[str, str]) -> None:
        """ccxt's exceptions carry neither status nor headers."""

    def on_body(self, body: object) -> None: ...


@cache
def hooked(ccxt_class: Any) -> Any:
    class Hooked(ccxt_class):  # type: ignore[misc]
        def __init__(self, hooks: Hooks) -> None:
            self._hooks = hooks
            self._unused = {"throttle", "on_rest_response", "fetch"}
            super().__init__()

        def unused_hooks(self) -> set[str]:
            """Those that a request has gone past, as it would if ccxt renamed them."""
            return self._unused if self.session else set()

        def milliseconds(self) -> int:
            """Some venues' requests are built from the time."""
            return self._hooks.now()

        def seconds(self) -> int:
            return self._hooks.now() // SECOND

        async def throttle(self, cost: float) -> None:
            self._unused.discard("throttle")
            await self._hooks.before_request(cost)

        def on_rest_response(
            self,
            status: int,
            reason: str,
            url: str,
            method: str,
            headers: Mapping[str, str],
            *bodies: object,
        ) -> Any:
            self._unused.discard("on_rest_response")
            self._hooks.on_reply(status, headers)
            return super().on_rest_response(status, reason, url, method, headers, *bodies)

        async def fetch(self, *request: object) -> Any:
            self._unused.discard("fetch")
            body = await super().fetch(*request)
            self._hooks.on_body(body)
            return body

        def parse_tickers(self, tickers: Any, symbols: Any = None, *options: object) -> Any:
            """Parsing a whole exchange's tickers, to keep a few, would hold up every stream."""
            if symbols and isinstance(tickers, list):
                ids = set(self.market_ids(symbols))
                tickers = [
                    ticker for ticker in tickers if ids.intersection(map(str, ticker.values()))
                ]
            return super().parse_tickers(tickers, symbols, *options)

    return Hooked
