"""What a sweep finds: how often each result holds. It ranks nothing, and picks no best setting."""

import statistics
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import NamedTuple, Self

import polars as pl

from paperpace.research.sweep.grid import Value
from paperpace_strategies.evaluation.summary import (
    Answer,
    Result,
    StrategySummary,
    Summary,
    Verdict,
)
from paperpace_strategies.evaluation.verdict import HEADLINES, better


class Spread(Result):
    least: float
    median: float
    most: float

    @classmethod
    def of(cls, values: Iterable[float | None]) -> Self | None:
        known = [value for value in values if value is not None]
        if not known:
            return None
        return cls(least=min(known), median=statistics.median(known), most=max(known))


class StrategyTally(Result):
    runs: int
    verdicts: dict[Verdict, int]
    beats_coin: int
    failed: int
    advantage: Spread | None
    """Over its frozen twin, in nats a bar."""
    turnover_per_1000: Spread | None

    @classmethod
    def of(cls, runs: Sequence[StrategySummary]) -> Self:
        verdicts = Counter(run.verdict for run in runs)
        return cls(
            runs=len(runs),
            verdicts={verdict: verdicts[verdict] for verdict in Verdict if verdicts[verdict]},
            beats_coin=sum(better(run.vs_coin) for run in runs),
            failed=sum(run.error is not None for run in runs),
            advantage=Spread.of(run.vs_fixed.advantage for run in runs if run.vs_fixed),
            turnover_per_1000=Spread.of(run.turnover_per_1000 for run in runs),
        )


class Runs(NamedTuple):
    """Results to be counted together."""

    answers: list[Answer]
    strategies: Mapping[str, Sequence[StrategySummary]]

    @classmethod
    def pooled(cls, groups: Iterable[Self]) -> Self:
        answers, strategies = [], defaultdict[str, list[StrategySummary]](list)
        for group in groups:
            answers += group.answers
            for name, runs in group.strategies.items():
                strategies[name] += runs
        return cls(answers, strategies)


class Tally(Result):
    runs: int
    answers: dict[Answer, int]
    strategies: dict[str, StrategyTally]

    @classmethod
    def of(cls, runs: Runs) -> Self:
        answers = Counter(runs.answers)
        return cls(
            runs=len(runs.answers),
            answers={answer: answers[answer] for answer in Answer if answers[answer]},
            strategies={name: StrategyTally.of(own) for name, own in runs.strategies.items()},
        )

    def claims(self) -> Iterator[tuple[str, int, int]]:
        """Each result that says something, in how many runs it holds, and out of how many."""
        for answer, count in self.answers.items():
            if answer is not Answer.UNCLEAR:
                yield HEADLINES[answer].lower(), count, self.runs
        for name, own in self.strategies.items():
            for verdict, count in own.verdicts.items():
                if verdict not in (Verdict.BASELINE, Verdict.UNDECIDED):
                    yield f"{name} is {verdict}", count, own.runs
            if own.beats_coin:
                yield f"{name} beats the coin", own.beats_coin, own.runs


class Findings(Result):
    across_settings: Tally
    """A strategy counts once for each distinct setting of its own, an answer once for each cell."""
    across_start_points: Tally
    fragile: list[str]
    """Results that hold at one point only."""


class Cell(Result):
    settings: dict[str, Value]
    summary: Summary


class Start(Result):
    first_bar: int
    answer: Answer
    strategies: dict[str, StrategySummary]


class Market(Findings):
    name: str
    timeframe: str
    cells: list[Cell]
    start_points: list[Start]


class Failure(Result):
    name: str
    error: str
    exit_status: int


class Sweep(Result):
    grid: dict[str, list[Value]]
    markets: list[Market]
    failures: list[Failure]
    overall: Findings

    def __repr__(self) -> str:
        """Every cell's summary would flood a notebook."""
        cells = sum(len(market.cells) for market in self.markets)
        return f"<Sweep of {', '.join(m.name for m in self.markets)}; cells: {cells:,}>"

    __str__ = __repr__

    def frame(self) -> pl.DataFrame:
        """A row for each strategy in each cell of each market."""
        rows = [
            {"market": market.name, **cell.settings, "answer": str(cell.summary.answer)}
            | {"strategy": name, **strategy.model_dump(mode="json")}
            for market in self.markets
            for cell in market.cells
            for name, strategy in cell.summary.strategies.items()
        ]
        return pl.json_normalize(rows, separator="_", infer_schema_length=None)


def fragile_in_market(settings: Tally, start_points: Tally) -> list[str]:
    return [
        f"{claim} at only 1 of {out_of} {points}"
        for tally, points in ((settings, "settings"), (start_points, "start points"))
        for claim, count, out_of in tally.claims()
        if count == 1 < out_of
    ]


def fragile_across(markets: Sequence[Market]) -> list[str]:
    holders = defaultdict[str, dict[str, None]](dict)
    for market in markets:
        for tally in (market.across_settings, market.across_start_points):
            for claim, _, _ in tally.claims():
                holders[claim][market.name] = None
    return [
        f"{claim} on only 1 of {len(markets)} markets: {next(iter(names))}"
        for claim, names in holders.items()
        if len(names) == 1 < len(markets)
    ]
