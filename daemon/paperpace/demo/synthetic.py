"""Seeded markets in which each return echoes the shock before it, so the truth is known."""

import math
from typing import NamedTuple

import numpy as np

from paperpace.times import SECOND
from paperpace_strategies.features.bars import BAR, Bars
from paperpace_strategies.features.samples import Floats

_DEMO_STRENGTH = 0.3  # The best forecast calls 59% of the bars, and `too_good` begins at 60%.
_DEMO_VOLATILITY = 0.005  # Enough for a strong forecast to pay for a round trip at 5 bps a side.


class EchoMarket(NamedTuple):
    bars: Bars
    lean: Floats
    """The part of each bar's return that was settled before it opened, in standard deviations."""

    def chance_up(self) -> Floats:
        """For each bar, the best forecast that there could have been."""
        return np.array([math.erfc(-lean / math.sqrt(2)) / 2 for lean in self.lean.tolist()])


def echo_market(
    echo: Floats, *, period: int, start: int, seed: int, volatility: float = 0.001
) -> EchoMarket:
    """One bar for each echo. A positive one makes a trend, and a negative one a reversal."""
    count = len(echo)
    shocks, upper, lower, activity = np.random.default_rng(seed).standard_normal((count + 1, 4)).T
    lean = echo * shocks[:-1]
    prices = 100 * np.exp(np.append(0, (volatility * (shocks[1:] + lean)).cumsum()))

    bars = np.empty(count, BAR)
    bars["time"] = start + period * np.arange(count)
    bars["open"], bars["close"] = prices[:-1], prices[1:]
    bars["high"] = np.maximum(prices[:-1], prices[1:]) * (1 + volatility / 2 * abs(upper[1:]))
    bars["low"] = np.minimum(prices[:-1], prices[1:]) * (1 - volatility / 2 * abs(lower[1:]))
    bars["volume"] = 1000 * np.exp((activity[1:] + abs(shocks[1:])) / 2)
    return EchoMarket(bars, lean)


def alternating(count: int, strength: float) -> Floats:
    """An echo that changes sign every 1,500 bars."""
    return np.where(np.arange(count) // 1500 % 2, -strength, strength)


def synthetic_bars(
    count: int, *, period: int, start: int, seed: int = 0, strength: float = 0.25
) -> Bars:
    """By turns trending, and reverting."""
    return echo_market(alternating(count, strength), period=period, start=start, seed=seed).bars


def demo_bars(count: int) -> Bars:
    """One-second bars on which `auto` soon beats the coin and trades, and is not too good."""
    echo = alternating(count, _DEMO_STRENGTH)
    return echo_market(echo, period=SECOND, start=0, seed=0, volatility=_DEMO_VOLATILITY).bars
