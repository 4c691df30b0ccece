"""Seeded markets in which each return echoes the shock before it, so the truth is known."""

import math
from typing import NamedTuple

import numpy as np

from paperpace_strategies.features.bars import BAR, Bars
from paperpace_strategies.features.samples import Floats

_VOLATILITY = 0.001


class EchoMarket(NamedTuple):
    bars: Bars
    lean: Floats
    """The part of each bar's return that was settled before it opened, in standard deviations."""

    def chance_up(self) -> Floats:
        """For each bar, the best forecast that there could have been."""
        return np.array([math.erfc(-lean / math.sqrt(2)) / 2 for lean in self.lean.tolist()])


def echo_market(echo: Floats, *, period: int, start: int, seed: int) -> EchoMarket:
    """One bar for each echo. A positive one makes a trend, and a negative one a reversal."""
    count = len(echo)
    shocks, upper, lower, activity = np.random.default_rng(seed).standard_normal((count + 1, 4)).T
    lean = echo * shocks[:-1]
    prices = 100 * np.exp(np.append(0, (_VOLATILITY * (shocks[1:] + lean)).cumsum()))

    bars = np.empty(count, BAR)
    bars["time"] = start + period * np.arange(count)
    bars["open"], bars["close"] = prices[:-1], prices[1:]
    bars["high"] = np.maximum(prices[:-1], prices[1:]) * (1 + _VOLATILITY / 2 * abs(upper[1:]))
    bars["low"] = np.minimum(prices[:-1], prices[1:]) * (1 - _VOLATILITY / 2 * abs(lower[1:]))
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
