"""How often the intervals miss the truth, and how many bars a verdict takes.

    python benchmarks/verdict.py

Every run is the real engine at its defaults, on a synthetic market whose true chance of each bar
closing up is known, with a look after every bar.
"""

from statistics import NormalDist, median
from typing import NamedTuple

import numpy as np
import polars as pl

from paperpace.bar_files import Series
from paperpace.demo.synthetic import alternating, echo_market
from paperpace.research.replay import replay
from paperpace_strategies.plan.line_up import Plan

PLAN, PERIOD = Plan(), 900_000
WARM_UP = PLAN.experiment.warmup_bars
RUNS, YEAR = 1000, 35_040
_FEWEST_FOR_A_T_TEST = 30


class Outcome(NamedTuple):
    misses: int
    """How many of the seven intervals ever missed the true average advantage."""
    t_misses: int
    """The same for t intervals of the same level."""
    adapting: int | None
    """After how many bars `online` was first `adapting`."""
    any_adapting: bool
    verdict: str


def signal_market(seed, bars, strength):
    market = echo_market(alternating(WARM_UP + bars, strength), period=PERIOD, start=0, seed=seed)
    return market.bars, market.chance_up(), np.ones(len(market.bars))


def thin_market(seed, bars):
    """Direction is a coin's. In turns of 1,500 bars, a tenth and then nine tenths are flat."""
    bars, *_ = signal_market(seed, bars, 0)
    moves = 0.5 + alternating(len(bars), 0.4)
    flat = np.random.default_rng([seed, 1]).random(len(bars)) >= moves
    for price in ("high", "low", "close"):
        bars[price][flat] = bars["open"][flat]
    bars["volume"][flat] = 0
    return bars, moves / 2, moves


def outcome(bars, chance_up, chance_moved):
    run, scored = replay(Series(bars, PERIOD), PLAN), slice(WARM_UP, None)
    frames = {name: run.frame(name) for name in run.forecasts}
    moved = (bars["close"] != bars["open"])[scored]
    misses, first = [], {}
    for name, frame in frames.items():
        if_moved = (chance_up / chance_moved)[scored]
        misses.append(_misses(frame.filter(moved), "vs_coin", 0.5, if_moved[moved]))
        if name != "fixed":
            frozen = frames["fixed"]["probability"].to_numpy()
            misses.append(_misses(frame, "vs_fixed", frozen, chance_up[scored]))
            shown = (pl.col("vs_fixed_low") > 0) & (pl.col("vs_coin_low") > 0)
            first[name] = frame.select(shown.arg_true().first() + 1).item()
    verdict = run.summary.strategies["online"].verdict
    return Outcome(*np.sum(misses, axis=0), first["online"], any(first.values()), verdict)


def _misses(frame, key, rival, chance):
    own, count = frame["probability"].to_numpy(), np.arange(1, len(frame) + 1)
    if_up, if_not = np.log(own / rival), np.log((1 - own) / (1 - rival))
    truth = np.cumsum(chance * if_up + (1 - chance) * if_not) / count
    missed = (truth < frame[f"{key}_low"].to_numpy()) | (truth > frame[f"{key}_high"].to_numpy())

    gains = np.where(frame["up"], if_up, if_not)
    mean = gains.cumsum() / count
    error = np.sqrt(np.maximum((gains**2).cumsum() / count - mean**2, 0) / count)
    t_missed = abs(mean - truth) > NormalDist().inv_cdf(1 - PLAN.line_up().alpha / 2) * error
    differing = np.cumsum(gains != 0) >= _FEWEST_FOR_A_T_TEST
    return missed.any(), (t_missed & differing).any()


def main():
    markets = {"Random": lambda seed: signal_market(seed, YEAR, 0)}
    markets["Thin, random direction"] = lambda seed: thin_market(seed, YEAR)
    for strength in (0.25, 0.35, 0.5, 0.75):
        markets[f"Echo ±{strength}"] = lambda seed, s=strength: signal_market(seed, YEAR, s)
    print(
        "| Market | An interval misses | Any of seven misses | Any t interval misses "
        "| `online` ever `adapting` | Median bars until then | `online` at the end |\n"
        "|---|--:|--:|--:|--:|--:|---|"
    )
    for name, market in markets.items():
        misses, t_misses, first, _, verdicts = zip(
            *(outcome(*market(seed)) for seed in range(RUNS)), strict=True
        )
        found, usual = [bars for bars in first if bars], max(set(verdicts), key=verdicts.count)
        print(
            f"| {name} | {np.mean(misses) / 7:.2%} | {np.mean(np.array(misses) > 0):.1%} "
            f"| {np.mean(np.array(t_misses) > 0):.0%} | {len(found) / RUNS:.1%} "
            f"| {f'{median(found):,.0f}' if found else ''} "
            f"| `{usual}`, {verdicts.count(usual) / RUNS:.0%} |",
            flush=True,
        )


if __name__ == "__main__":
    main()
