"""What a sweep finds, as `sweep --json` gives it."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING

from paperpace.research.sweep.grid import Value
from paperpace.research.sweep.tally import AfterCosts, Tally
from paperpace_strategies.evaluation.summary import Answer, Result, StrategySummary, Summary

if TYPE_CHECKING:
    import polars as pl


class Findings(Result):
    usual_answer: Answer
    across_settings: Tally
    """A strategy counts once for each distinct setting of its own, an answer once for each cell."""
    across_start_points: Tally
    fragile: list[str]
    """Results that hold at one point only."""

    @property
    def tallies(self) -> dict[str, Tally]:
        """By what one of its runs is called."""
        return {"setting": self.across_settings, "start point": self.across_start_points}


class SweepCell(Result):
    settings: dict[str, Value]
    summary: Summary


class Start(Result):
    first_bar: int
    winner: str | None
    answer: Answer
    strategies: dict[str, StrategySummary]


class MarketFindings(Findings):
    name: str
    timeframe: str
    notes: list[str]
    """What was dropped or assumed in reading it."""
    after_costs: list[AfterCosts]
    cells: list[SweepCell]
    start_points: list[Start]


class Failure(Result):
    name: str
    error: str
    exit_status: int


class Sweep(Result):
    grid: dict[str, list[Value]]
    markets: list[MarketFindings]
    failures: list[Failure]
    overall: Findings

    def __repr__(self) -> str:
        """Every cell's summary would flood a console."""
        cells = sum(len(market.cells) for market in self.markets)
        return f"<Sweep of {', '.join(m.name for m in self.markets)}; cells: {cells:,}>"

    __str__ = __repr__

    def frame(self) -> "pl.DataFrame":
        """A row for each strategy in each cell of each market."""
        import polars as pl

        rows = [
            {"market": market.name, **cell.settings, "answer": str(cell.summary.answer)}
            | {"strategy": name, **strategy.model_dump(mode="json")}
            for market in self.markets
            for cell in market.cells
            for name, strategy in cell.summary.strategies.items()
        ]
        return pl.json_normalize(rows, separator="_", infer_schema_length=None)


def trusted(markets: Sequence[MarketFindings]) -> list[MarketFindings]:
    """Without those that are too good to be true."""
    return [market for market in markets if market.usual_answer is not Answer.SUSPECT]


def usual(shares: Iterable[tuple[Answer, float]]) -> Answer:
    """The answer with the most weight. A tie is no clear answer."""
    weights = defaultdict[Answer, float](float)
    for answer, share in shares:
        weights[answer] += share
    leaders = [answer for answer in weights if weights[answer] == max(weights.values())]
    return leaders[0] if len(leaders) == 1 else Answer.UNCLEAR


def usual_in_market(*tallies: Tally) -> Answer:
    """Settings and start points weigh the same, however many there are of each.

    One run that is too good to be true casts doubt on them all.
    """
    if any(Answer.SUSPECT in tally.answers for tally in tallies):
        return Answer.SUSPECT
    return usual((answer, n / t.runs) for t in tallies for answer, n in t.answers.items())


def fragile_in_market(settings: Tally, start_points: Tally) -> list[str]:
    return [
        f"{claim} at only 1 of {out_of} {points}"
        for tally, points in ((settings, "settings"), (start_points, "start points"))
        for claim, count, out_of in tally.claims()
        if count == 1 < out_of
    ]


def fragile_across(markets: Sequence[MarketFindings]) -> list[str]:
    claims = {
        market.name: {claim: None for t in market.tallies.values() for claim, _, _ in t.claims()}
        for market in markets
    }
    counts = Counter(claim for own in claims.values() for claim in own)
    return [
        f"{claim} on only 1 of {len(markets)} markets: {name}"
        for name, own in claims.items()
        for claim in own
        if counts[claim] == 1 < len(markets)
    ]
