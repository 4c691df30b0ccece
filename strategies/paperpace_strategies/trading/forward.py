"""The forward account: what could really have been traded, at the quotes that the exchange gave.

A fill puts the whole equity into a position, whose size then stays as it is until the next fill.
Equity is a logarithm, and the sum of three parts that do not depend on each other:

    prices   Σ ln(1 + position · (exit price / entry price - 1))
    fees     Σ ln(1 - |after - before| · fee_bps / 10,000)
    funding  Σ ln(1 - position · rate)

So a funding rate that is learned of late gives the same account as one that came on time.
"""

import math
from bisect import bisect_left
from collections import deque
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace

import numpy as np
from pydantic import TypeAdapter

from paperpace_strategies.evaluation.evidence import profit, sharpe
from paperpace_strategies.evaluation.summary import Profit, Result
from paperpace_strategies.features.bars import Bars
from paperpace_strategies.state import State, Stateful
from paperpace_strategies.trading.account import RUIN
from paperpace_strategies.trading.facts import Facts, Fill, Funding
from paperpace_strategies.trading.rules import BPS


class ForwardScore(Result):
    """A forward account's results. The defaults are those of one that has not traded."""

    position: int = 0
    entry_price: float | None = None
    turnover: int = 0
    net_log_return: float = 0.0
    profit: Profit | None = None
    sharpe: float | None = None
    """Yearly, over the bars since the first fill."""
    trades: int = 0
    """Positions that were opened and closed again."""
    win_rate: float | None = None
    fees: float = 0.0
    """Paid, as a sum of fractions of the equity."""
    funding: float = 0.0
    """Likewise. It is negative if more was received than paid."""
    slippage_bps: float | None = None
    missed_fills: int = 0


@dataclass(slots=True)
class _Trading:
    """The prices and fees of one account."""

    position: int = 0
    entry_price: float = 0.0
    entry_fee: float = 0.0
    turnover: int = 0
    fees: float = 0.0
    trades: int = 0
    wins: int = 0
    realised: float = 0.0
    """Log equity at the last fill."""
    marked: float = 0.0
    """Log equity at the last close."""
    squares: float = 0.0
    """Of each bar's log return."""
    bars: int = 0

    def trade(self, fill: Fill) -> None:
        fee, traded = fill.fee_bps / BPS, abs(fill.after - fill.before)
        gain = self._gain_at(fill.price)
        if self.position:
            self.trades += 1
            self.wins += gain + math.log1p(-self.entry_fee) + math.log1p(-fee) > 0
        self.realised += gain + math.log1p(-traded * fee)
        self.turnover += traded
        self.fees += traded * fee
        self.position, self.entry_price, self.entry_fee = fill.after, fill.price, fee

    def mark(self, price: float) -> None:
        equity = self.realised + self._gain_at(price)
        self.squares += (equity - self.marked) ** 2
        self.marked = equity

    def _gain_at(self, price: float) -> float:
        if not self.position:
            return 0.0
        return math.log(max(1 + self.position * (price / self.entry_price - 1), RUIN))


@dataclass(slots=True)
class _Account:
    trading: _Trading = field(default_factory=_Trading)
    """As the last bar left it."""
    waiting: deque[Fill] = field(default_factory=deque)
    """Fills in bars that have not been seen yet."""
    first_end: int = 0
    last_end: int = 0
    """When the first and the last of the bars since the first fill ended."""
    fills: int = 0
    slippage: float = 0.0
    misses: int = 0
    funding: float = 0.0
    funding_log_return: float = 0.0
    funding_squares: float = 0.0

    @property
    def position(self) -> int:
        return self.waiting[-1].after if self.waiting else self.trading.position

    def advance(self, bars: Iterable[tuple[int, float, float]]) -> None:
        """Take each bar's end, open and close."""
        for end, opening, close in bars:
            while self.waiting and self.waiting[0].time < end:
                fill = self.waiting.popleft()
                self.trading.trade(fill)
                self.fills += 1
                self.slippage += (fill.price / opening - 1) * (fill.after > fill.before or -1)
            if self.fills:
                self.trading.mark(close)
                self.trading.bars += 1
                self.first_end, self.last_end = self.first_end or end, end

    def pay(self, rates: Iterable[Funding], fills: Sequence[Fill]) -> None:
        """`fills` are this account's, from the time of the first rate on."""
        for time, rate in rates:
            later = bisect_left(fills, time, key=lambda fill: fill.time)
            paid = rate * (fills[later].before if later < len(fills) else self.position)
            self.funding += paid
            self.funding_log_return += math.log1p(-paid)
            self.funding_squares += math.log1p(-paid) ** 2

    def score(self, period: int, accounts: int) -> ForwardScore:
        now = self.trading
        if self.waiting:
            now = replace(now)
            for fill in self.waiting:
                now.trade(fill)
            now.mark(now.entry_price)
        net, squares = now.marked + self.funding_log_return, now.squares + self.funding_squares
        return ForwardScore(
            position=now.position,
            entry_price=now.entry_price if now.position else None,
            turnover=now.turnover,
            net_log_return=net,
            profit=profit(net, squares, accounts) if now.turnover else None,
            sharpe=sharpe(net, squares, now.bars, self.last_end - self.first_end + period),
            trades=now.trades,
            win_rate=now.wins / now.trades if now.trades else None,
            fees=now.fees,
            funding=self.funding,
            slippage_bps=BPS * self.slippage / self.fills if self.fills else None,
            missed_fills=self.misses,
        )


@dataclass(slots=True)
class _Accounts:
    by_strategy: dict[str, _Account]
    last_fill: int | None = None
    funded_until: int | None = None


_STORED = TypeAdapter(_Accounts)


class ForwardAccounts(Stateful):
    """The forward accounts of one stream's strategies.

    Add a fill before the bar that it fell in. Otherwise the order of facts and bars, and how they
    are split between calls, makes no difference to any result.
    """

    def __init__(self, strategies: Iterable[str], period: int) -> None:
        self._period = period
        self._all = _Accounts({name: _Account() for name in strategies})

    @property
    def last_fill(self) -> int | None:
        return self._all.last_fill

    @property
    def funded_until(self) -> int | None:
        """The time of the last funding rate, or before there is one, of the first fill."""
        return self._all.funded_until

    def positions(self) -> dict[str, int]:
        return {name: account.position for name, account in self._all.by_strategy.items()}

    def add(self, facts: Facts, fills_since: Sequence[Fill] = ()) -> None:
        """`fills_since` are those added earlier, from the time of the first funding rate on."""
        accounts = self._all.by_strategy
        for fill in facts.fills:
            accounts[fill.strategy].waiting.append(fill)
        for miss in facts.misses:
            accounts[miss.strategy].misses += 1
        if facts.fills:
            self._all.last_fill = facts.fills[-1].time
            self._all.funded_until = self._all.funded_until or facts.fills[0].time
        if facts.funding:
            self._all.funded_until = facts.funding[-1].time
            fills = [*fills_since, *facts.fills]
            for name, account in accounts.items():
                account.pay(facts.funding, [fill for fill in fills if fill.strategy == name])

    def advance(self, bars: Bars) -> None:
        """Take any number of closed bars, oldest first."""
        if self.last_fill is not None:
            ends = (bars["time"] + self._period).tolist()
            prices = list(zip(ends, bars["open"].tolist(), bars["close"].tolist(), strict=True))
            for account in self._all.by_strategy.values():
                account.advance(prices)

    def scores(self) -> dict[str, ForwardScore]:
        accounts = self._all.by_strategy
        return {name: own.score(self._period, len(accounts)) for name, own in accounts.items()}

    def save(self, prefix: str = "") -> State:
        return {f"{prefix}accounts": np.frombuffer(_STORED.dump_json(self._all), np.uint8)}

    def restore(self, state: State, prefix: str = "") -> None:
        if (stored := state.get(f"{prefix}accounts")) is None:
            raise ValueError("the state has no forward accounts")
        self._all = _STORED.validate_json(stored.tobytes())
