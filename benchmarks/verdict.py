"""How often each answer is given, how often an interval misses, and how long an answer takes.

    python benchmarks/verdict.py [RUNS]

Every run is the real engine at its defaults, on a synthetic market whose true chance of each bar
closing up is known, with a look after every bar.
"""

import sys
from collections import Counter
from statistics import NormalDist, fmean, median
from typing import NamedTuple

import numpy as np

from paperpace.demo.synthetic import alternating, echo_market
from paperpace_strategies.evaluation.evidence import interval
from paperpace_strategies.evaluation.summary import Answer
from paperpace_strategies.experiment import Experiment
from paperpace_strategies.features.bars import PRICES
from paperpace_strategies.plan.plan import Plan

PLAN, PERIOD = Plan(), 900_000
LINE_UP, WARM_UP = PLAN.line_up(), PLAN.experiment.warmup_bars
YEAR = 35_040
_FEWEST_FOR_A_T_TEST = 30


class Outcome(NamedTuple):
    missed: bool
    """Whether any interval ever missed the true average advantage."""
    t_missed: bool
    """The same for t intervals of the same level."""
    first_winner: int | None
    """After how many bars there was first a winner. A positive answer needs one."""
    answer: Answer


def signal_market(seed, bars, strength):
    market = echo_market(alternating(WARM_UP + bars, strength), period=PERIOD, start=0, seed=seed)
    return market.bars, market.chance_up(), np.ones(len(market.bars))


def heavy_tailed_market(seed, bars):
    """Direction is a coin's. Moves have Student's t with 3 degrees, in calm and wild spells."""
    bars, chance_up, chance_moved = signal_market(seed, bars, 0)
    random = np.random.default_rng([seed, 2])
    spells = np.exp(random.normal(0, 0.7, len(bars) // 200 + 1)).repeat(200)[: len(bars)]
    sizes = spells / np.sqrt(random.chisquare(3, len(bars)) / 3)
    shapes = {price: (bars[price] / bars["open"]) ** sizes for price in PRICES}
    opens = 100 * np.append(1, shapes["close"][:-1]).cumprod()
    for price, shape in shapes.items():
        bars[price] = opens * shape
    return bars, chance_up, chance_moved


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
    experiment, scored = Experiment(PLAN, PERIOD), slice(WARM_UP, None)
    traces = Experiment(PLAN, PERIOD).rescore(bars, experiment.advance(bars), traced=LINE_UP)
    scores = {name: trace.scores[1:] for name, trace in traces.items()}
    up, moved = (bars["close"] > bars["open"])[scored], (bars["close"] != bars["open"])[scored]
    if_moved, misses, wins = (chance_up / chance_moved)[scored][moved], [], []
    for name, own in scores.items():
        misses.append(_misses(own[moved], "vs_coin", 0.5, if_moved, up[moved]))
        if twin := LINE_UP[name].twin:
            frozen = scores[twin]["standing"]["probability"]
            misses.append(_misses(own, "vs_fixed", frozen, chance_up[scored], up))
        _, low, _ = interval(own["vs_coin"][moved], LINE_UP.alpha)
        wins += np.flatnonzero(moved)[low > 0][:1].tolist()
    first = min(wins) + 1 if wins else None
    return Outcome(*np.any(misses, axis=0), first, experiment.summary().answer)


def _misses(scores, key, rival, chance, up):
    own, count = scores["standing"]["probability"], np.arange(1, len(scores) + 1)
    if_up, if_not = np.log(own / rival), np.log((1 - own) / (1 - rival))
    truth = np.cumsum(chance * if_up + (1 - chance) * if_not) / count
    _, low, high = interval(scores[key], LINE_UP.alpha)

    gains = np.where(up, if_up, if_not)
    mean = gains.cumsum() / count
    error = np.sqrt(np.maximum((gains**2).cumsum() / count - mean**2, 0) / count)
    t_missed = abs(mean - truth) > NormalDist().inv_cdf(1 - LINE_UP.alpha / 2) * error
    differing = np.cumsum(gains != 0) >= _FEWEST_FOR_A_T_TEST
    return ((truth < low) | (truth > high)).any(), (t_missed & differing).any()


def main(runs=400):
    markets = {
        "Random": lambda seed: signal_market(seed, YEAR, 0),
        "Heavy-tailed": lambda seed: heavy_tailed_market(seed, YEAR),
        "Thin": lambda seed: thin_market(seed, YEAR),
    }
    for strength in (0.15, 0.25, 0.35, 0.75):
        markets[f"Echo ±{strength}"] = lambda seed, s=strength: signal_market(seed, YEAR, s)
    print(
        "| Market | An interval misses | A t interval misses | A winner at any look "
        "| Median bars until then | Answers at the end |\n|---|--:|--:|--:|--:|---|"
    )
    for name, market in markets.items():
        outcomes = [outcome(*market(seed)) for seed in range(runs)]
        missed, t_missed, first, answers = zip(*outcomes, strict=True)
        found = [bars for bars in first if bars]
        rates = (f"`{answer}` {n / runs:.1%}" for answer, n in Counter(answers).most_common())
        print(
            f"| {name} | {fmean(missed):.1%} | {fmean(t_missed):.0%} | {len(found) / runs:.1%} "
            f"| {f'{median(found):,.0f}' if 2 * len(found) > runs else ''} | {', '.join(rates)} |",
            flush=True,
        )


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
