"""A sweep's conclusion: does anything beat a coin, at what pace, and does it pay?"""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence

from paperpace.research.sweep.findings import Findings, MarketFindings, Sweep, trusted
from paperpace.research.sweep.grid import Value
from paperpace.research.sweep.tally import StrategyTally, Survival
from paperpace.views.caveats import caveats
from paperpace.views.wording import Judgement, counted, format_minute
from paperpace_strategies.evaluation.conclusion import listed, sentences, span_of
from paperpace_strategies.evaluation.summary import Answer, StreamFlag
from paperpace_strategies.evaluation.verdict import HEADLINES


def usual_answer(markets: Sequence[MarketFindings], findings: Findings) -> str:
    """That of these markets' findings, and how often it holds."""
    markets, answer = trusted(markets) or markets, findings.usual_answer
    if len(markets) > 1:
        count = sum(market.usual_answer is answer for market in markets)
        if 2 * count > len(markets):
            return f"{HEADLINES[answer]}, on {count} of {len(markets)} markets"
        counts = Counter(HEADLINES[market.usual_answer] for market in markets).most_common()
        return f"The markets differ: {'; '.join(f'{a.lower()}, on {n}' for a, n in counts)}"
    tallies = {unit: tally for unit, tally in markets[0].tallies.items() if tally.runs}
    if all(tally.answers.get(answer) == tally.runs for tally in tallies.values()):
        return f"{HEADLINES[answer]}, in every run"
    shares = [f"{t.answers.get(answer, 0)} of {counted(t.runs, u)}" for u, t in tallies.items()]
    return f"{HEADLINES[answer]}, at {listed(shares)}"


def conclusion(markets: Sequence[MarketFindings]) -> list[str]:
    """A market that is too good to be true counts for nothing."""
    believed = trusted(markets)
    said = [_skill(believed), *_pace(believed), *_money(believed)] if believed else []
    if len(markets) == 1:
        return said or [_suspicion(markets[0])]
    suspects = (market.name for market in markets if market.usual_answer is Answer.SUSPECT)
    return [*said, *(f"{name} is too good to be true, and is not counted." for name in suspects)]


def warnings(market: MarketFindings) -> list[Judgement]:
    """Those of its first cell, and each failure that another cell has."""
    found = dict.fromkeys(caveats(market.cells[0].summary))
    errors = {n: s.error for c in market.cells for n, s in c.summary.asked.items() if s.error}
    for name, error in errors.items():
        if not (first := market.cells[0].summary.strategies.get(name)) or not first.error:
            found[Judgement(f"{name} failed at some settings: {error}", "bad")] = None
    return list(found)


def extent(market: MarketFindings) -> str:
    summary = market.cells[0].summary
    first, last = (format_minute(time or 0)[:10] for time in (summary.first_bar, summary.last_bar))
    return f"{summary.bars:,} bars of {market.timeframe}, {first} to {last}"


def values_of(settings: Iterable[Value]) -> str:
    """
    >>> values_of([5.0, 0.04, "online"])
    '5, 0.04, online'
    """
    return ", ".join(f"{v:.12g}" if isinstance(v, float) else str(v) for v in settings)


def grid_line(sweep: Sweep) -> str:
    axes = "; ".join(f"{key} {values_of(values)}" for key, values in sweep.grid.items())
    tally = sweep.markets[0].across_settings
    unaffected = [name for name, own in tally.asked.items() if own.runs == 1 < tally.runs]
    once = f" None of these affects {listed(unaffected)}." if unaffected else ""
    return f"The grid: {axes}.{once}"


def _suspicion(market: MarketFindings) -> str:
    suspects = (cell.summary for cell in market.cells if cell.summary.answer is Answer.SUSPECT)
    of_start = "From some start points, a strategy is right more often than a liquid market allows."
    return next((sentences(summary).skill for summary in suspects), of_start)


def _tallies(market: MarketFindings, name: str) -> list[StrategyTally]:
    return [t.strategies[name] for t in market.tallies.values() if name in t.strategies]


def _wins(market: MarketFindings, name: str) -> tuple[int, int]:
    """Over settings and start points together: how often it beats the coin, and out of how many."""
    tallies = _tallies(market, name)
    return sum(own.beats_coin for own in tallies), sum(own.runs for own in tallies)


def _skill(markets: Sequence[MarketFindings]) -> str:
    """Several markets are counted by those on which it wins most runs."""
    wins = {name: [_wins(m, name) for m in markets] for name in markets[0].across_settings.asked}
    if len(markets) == 1:
        place, unit, shares = "in", "run", {name: own[0] for name, own in wins.items()}
    else:
        place, unit = "on", "market"
        shares = {n: (sum(2 * w > runs for w, runs in own), len(own)) for n, own in wins.items()}
    names = sorted((n for n in shares if shares[n][0]), key=lambda n: -shares[n][0] / shares[n][1])
    if not names:
        some = any(won for own in wins.values() for won, _ in own)
        return (
            f"No strategy is shown to beat a coin in {'most of its runs' if some else 'any run'}."
        )
    (won, out_of), others = shares[names[0]], names[1:]
    rest = "".join(f"; {name} {place} {shares[name][0]} of {shares[name][1]}" for name in others)
    return f"{names[0]} beats a coin {place} {won} of {counted(out_of, unit)}{rest}."


def _pace(markets: Sequence[MarketFindings]) -> Iterator[str]:
    periods = {market.cells[0].summary.period for market in markets}
    longest = max(market.cells[0].summary.scored for market in markets)
    for name in markets[0].across_settings.asked:
        tallies = (own for market in markets for own in _tallies(market, name))
        best = sum((Counter(own.best_bars) for own in tallies), Counter[int]())
        for bars, count in best.most_common(1):
            span = f" ({span_of(bars, *periods)})" if len(periods) == 1 else ""
            memory = f"{bars:,} bars{span}" if bars < longest else "longer than the data"
            runs = f"the {counted(best.total(), 'run')} in which it beats a coin"
            if 2 * count > best.total():
                yield f"The best memory of {name} is {memory} in {count} of {runs}."
            else:
                yield f"The best memory of {name} is {min(best):,} to {max(best):,} bars in {runs}."


def _money(markets: Sequence[MarketFindings]) -> Iterator[str]:
    rows = [(market, row) for market in markets for row in market.after_costs]
    if all(row.survival is Survival.NO_ADVANTAGE for _, row in rows):
        return
    for cost in sorted({row.cost_bps for _, row in rows}):
        paying = [(m, r) for m, r in rows if r.cost_bps == cost and r.survival is Survival.PAYS]
        earners = [
            name if len(markets) == 1 else f"{name} on {count} of {len(markets)} markets"
            for name, count in Counter(row.strategy for _, row in paying).most_common()
        ]
        thin = any(StreamFlag.FLAT_MARKET in m.cells[0].summary.flags for m, _ in paying)
        doubt = ", though a thin market's prices may not have been on offer" * thin
        if earners:
            yield f"At {cost:g} bps a side, the advantage pays for {listed(earners)}{doubt}."
        else:
            yield f"At {cost:g} bps a side, no advantage is shown to pay."
