"""Asking the exchange for the quotes and funding rates that one stream's forward accounts need."""

import asyncio
import random
from collections.abc import Awaitable, Callable
from contextlib import suppress
from typing import NamedTuple

from paperpace.backoff import Backoff
from paperpace.clock import Clock
from paperpace.exchange.client import Exchange
from paperpace.exchange.errors import FeedError
from paperpace.exchange.funding import FUNDING_POLL
from paperpace.exchange.quotes import Quote
from paperpace.status import StreamSummary
from paperpace.stream import Stream
from paperpace.times import SECOND
from paperpace_strategies.plan.settings import ExperimentSettings
from paperpace_strategies.trading.facts import Facts, Fill, Miss
from paperpace_strategies.trading.forward import ForwardAccounts

_FURTHEST = 1.25  # A bid or ask beyond this factor from the last close is absurd.
_MOST_BARS_BETWEEN_POLLS = 20
_RETRIES_BETWEEN_POLLS = 12


class _Wanted(NamedTuple):
    """The positions to hold during the bar that opens at `bar`."""

    bar: int
    positions: dict[str, int]
    last_close: float


class ForwardTrader:
    """Runs beside the stream's loop, which never waits for it. `book` commits what it finds."""

    def __init__(
        self,
        stream: Stream,
        settings: ExperimentSettings,
        exchange: Exchange,
        clock: Clock,
        accounts: ForwardAccounts,
        book: Callable[[Facts], Awaitable[None]],
    ) -> None:
        self._symbol, self._period, self._settings = stream.symbol, stream.period, settings
        self._exchange, self._clock, self._accounts, self._book = exchange, clock, accounts, book
        self._wanted: _Wanted | None = None
        self._news = asyncio.Event()

    def follow(self, summary: StreamSummary, last_close: float) -> None:
        """Trade to the positions of the standing forecasts, once for each bar."""
        bar = (summary.last_bar or 0) + self._period
        if not self._wanted or self._wanted.bar < bar:
            positions = {name: strategy.position for name, strategy in summary.strategies.items()}
            self._wanted = _Wanted(bar, positions, last_close)
            self._news.set()

    async def trade(self) -> None:
        while await self._news.wait() and (wanted := self._wanted):
            self._news.clear()
            changes, end = self._changes(wanted), wanted.bar + self._period
            if changes and self._exchange.clock.now() < end:
                if quote := await self._quote_before(end, wanted.last_close):
                    await self._book(Facts(fills=self._fills(changes, quote, wanted.bar)))
                else:
                    await self._book(Facts(misses=[Miss(wanted.bar, name) for name in changes]))

    async def collect_funding(self) -> None:
        """Book each settled rate from the first fill on."""
        interval = min(FUNDING_POLL, _MOST_BARS_BETWEEN_POLLS * self._period)
        # Rates appear a minute or so after the hour, and the streams should not all ask at once.
        offset = interval * random.uniform(0.03, 0.1)
        while self._exchange.terms(self._symbol).perpetual:
            try:
                await self._book_funding()
                wait = interval - (self._exchange.clock.now() - offset) % interval
            except FeedError:
                wait = interval / _RETRIES_BETWEEN_POLLS
            await self._clock.sleep(wait / SECOND)

    def _changes(self, wanted: _Wanted) -> dict[str, tuple[int, int]]:
        """By strategy, the position that is held and the one to hold instead."""
        may_short = self._settings.allow_short
        if may_short is None:
            may_short = not self._exchange.terms(self._symbol).spot
        changes = {
            name: (held, max(wanted.positions[name], -1 if may_short else 0))
            for name, held in self._accounts.positions().items()
        }
        return {name: (held, new) for name, (held, new) in changes.items() if held != new}

    def _fills(self, changes: dict[str, tuple[int, int]], quote: Quote, bar: int) -> list[Fill]:
        fees = (self._settings.fee_bps, self._exchange.terms(self._symbol).taker_fee_bps)
        fee = next((fee for fee in fees if fee is not None), self._settings.cost_bps)
        # The exchange's clock may be corrected backwards, but facts must stay in order.
        accounts = self._accounts
        time = max(quote.time, bar, (accounts.last_fill or 0) + 1, accounts.funded_until or 0)
        return [Fill(time, name, *own, quote.bid, quote.ask, fee) for name, own in changes.items()]

    async def _quote_before(self, end: int, last_close: float) -> Quote | None:
        seconds = (end - self._exchange.clock.now()) / SECOND
        async with asyncio.TaskGroup() as tasks:
            asking = tasks.create_task(self._good_quote(last_close))
            deadline = tasks.create_task(self._clock.sleep(seconds))
            asking.add_done_callback(lambda _: deadline.cancel())
            deadline.add_done_callback(lambda _: asking.cancel())
        return None if asking.cancelled() or asking.result().time >= end else asking.result()

    async def _good_quote(self, last_close: float) -> Quote:
        lowest, highest = last_close / _FURTHEST, last_close * _FURTHEST
        backoff = Backoff(longest_seconds=30)
        while True:
            with suppress(FeedError):
                quote = await self._exchange.fetch_quote(self._symbol)
                if isinstance(quote, Quote) and lowest < quote.bid and quote.ask < highest:
                    return quote
                fault = "far from the last close" if isinstance(quote, Quote) else quote
                self._exchange.bad_reply(f"its {self._symbol} quote is {fault}")
            await self._clock.sleep(backoff.next())

    async def _book_funding(self) -> None:
        accounts = self._accounts
        if accounts.last_fill is None or (after := accounts.funded_until) is None:
            return
        if accounts.last_fill >= after or any(accounts.positions().values()):
            funding = await self._exchange.fetch_funding(self._symbol, after)
            if funding:
                await self._book(Facts(funding=funding))
