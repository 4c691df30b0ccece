"""A sweep's counts as scoreboards."""

from collections.abc import Callable, Iterator, Mapping, Sequence

from paperpace.research.sweep.findings import Findings, MarketFindings
from paperpace.research.sweep.tally import AfterCosts, Spread, StrategyTally, Survival, Tally
from paperpace.views.scoreboards import Cell, Scoreboard, tabulated
from paperpace.views.wording import UNKNOWN, Judgement, counted, percent
from paperpace_strategies.evaluation.verdict import HEADLINES

SKILL_KEY = (
    "Each strategy gives the chance that the next bar will rise, and a coin always says 50%. Skill "
    "is how much lower its log loss is than the coin's. Updating helps if it beats its frozen "
    "twin, the same model never updated. A strategy has one run for each setting that can affect "
    "it, and one for each start point, which is a later warm-up. Runs share their bars, and "
    "picking the best setting would fit the past."
)
MONEY_KEY = (
    "An advantage pays if a strategy beats a coin, and makes a profit that luck cannot explain, at "
    "most of its settings. The figures are medians. A basis point (bp) is 0.01%. Break-even is the "
    "cost a side that would leave nothing, and turnover is how often the whole account is bought "
    "or sold in 1,000 bars."
)
_SURVIVAL = {
    Survival.SUSPECT: Judgement("too good to trust", "warn"),
    Survival.NO_ADVANTAGE: Judgement("no advantage", "plain"),
    Survival.FRAGILE: Judgement("luck of the start", "warn"),
    Survival.PAYS: Judgement("pays", "good"),
    Survival.UNPROVEN: Judgement("gain could be luck", "info"),
    Survival.DOES_NOT_PAY: Judgement("does not pay", "bad"),
}


def skill_tables(findings: Findings) -> Iterator[tuple[str, Scoreboard]]:
    for unit, tally in findings.tallies.items():
        if tally.runs:
            yield f"Across {counted(tally.runs, unit)}", _skill(tally)


def money_tables(market: MarketFindings) -> Iterator[tuple[str, Scoreboard]]:
    for cost in dict.fromkeys(row.cost_bps for row in market.after_costs):
        rows = {row.strategy: row for row in market.after_costs if row.cost_bps == cost}
        yield f"After costs of {cost:g} bps a side", _money(rows, "Strategy")


def tables_by_market(markets: Sequence[MarketFindings]) -> Iterator[tuple[str, Scoreboard]]:
    """For each strategy that has an advantage somewhere, or else the one with most skill."""
    every = [(market.name, row) for market in markets for row in market.after_costs]
    trusted = [row for _, row in every if row.survival is not Survival.SUSPECT]
    names = {row.strategy for row in trusted if row.survival is not Survival.NO_ADVANTAGE}
    skills = [(row.vs_coin.median, row.strategy) for row in trusted if row.vs_coin]
    names = names or {name for _, name in sorted(skills)[-1:]}
    for name, cost in sorted({(r.strategy, r.cost_bps) for r in trusted if r.strategy in names}):
        rows = {market: r for market, r in every if (r.strategy, r.cost_bps) == (name, cost)}
        yield f"{name} after costs of {cost:g} bps a side", _money(rows, "Market")


def _skill(tally: Tally) -> Scoreboard:
    columns: dict[str, Callable[[StrategyTally], Cell]] = {
        "Beats a coin": _wins,
        "Loses": lambda own: Cell(f"{own.loses_to_coin:,}"),
        "Skill": lambda own: _range(own.vs_coin),
        "Updating helps": lambda own: Cell(f"{own.helped:,}" if own.advantage else UNKNOWN),
        "Hurts": lambda own: Cell(f"{own.hurt:,}" if own.advantage else UNKNOWN),
    }
    if any(own.beats_rival is not None for own in tally.asked.values()):
        columns["Beats its rival"] = lambda own: Cell(
            UNKNOWN if own.beats_rival is None else f"{own.beats_rival:,}"
        )
    answers = (f"{HEADLINES[answer].lower()} ({n:,})" for answer, n in tally.answers.items())
    return tabulated(tally.asked, columns, f"The answers: {'; '.join(answers)}.")


def _money(rows: Mapping[str, AfterCosts], corner: str) -> Scoreboard:
    columns: dict[str, Callable[[AfterCosts], Cell]] = {
        "Finding": lambda r: Cell(_SURVIVAL[r.survival].text, tone=_SURVIVAL[r.survival].tone),
        "Beats a coin": _wins,
        "Net return": lambda row: _median(row.net_log_return, percent),
        "Break-even": lambda row: _median(row.break_even_bps, "{:+,.1f} bps".format),
        "Turnover": lambda row: _median(row.turnover_per_1000, "{:,.0f}".format),
    }
    return tabulated(rows, columns, "")._replace(corner=corner)


def _wins(own: StrategyTally) -> Cell:
    return Cell(f"{own.beats_coin:,} of {own.runs:,}", f"{own.failed:,} failed" * bool(own.failed))


def _range(skill: Spread | None) -> Cell:
    ends = dict.fromkeys(f"{end:+.4f}" for end in (skill.least, skill.most)) if skill else [UNKNOWN]
    return Cell(" to ".join(ends))


def _median(spread: Spread | None, shown: Callable[[float], str]) -> Cell:
    return Cell(shown(spread.median) if spread else UNKNOWN)
