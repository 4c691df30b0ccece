"""Counting how often each result holds. It ranks no settings, and picks no best one."""

import statistics
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from enum import StrEnum, auto
from typing import NamedTuple, Self

from paperpace_strategies.evaluation.summary import Answer, Result, StrategySummary, Verdict
from paperpace_strategies.evaluation.verdict import better, worse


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
    asked: bool
    failed: int
    verdicts: dict[Verdict, int]
    beats_coin: int
    loses_to_coin: int
    vs_coin: Spread | None
    """Its advantage over the coin, in nats a bar."""
    advantage: Spread | None
    """Over its frozen twin."""
    beats_rival: int | None
    """None unless it has a rival, which its `against` names."""
    best_bars: dict[int, int]
    """How often each memory is its best, in the runs in which it beats the coin."""
    turnover_per_1000: Spread | None
    net_log_return: Spread | None
    break_even_bps: Spread | None
    profitable: int
    """The runs whose profit is shown to be more than luck."""

    @classmethod
    def of(cls, runs: Sequence[StrategySummary]) -> Self:
        skilful = [run for run in runs if better(run.vs_coin)]
        against_rival = [better(run.vs_rival) for run in runs if run.against]
        return cls(
            runs=len(runs),
            asked=any(run.asked for run in runs),
            failed=sum(run.error is not None for run in runs),
            verdicts=dict(Counter(run.verdict for run in runs).most_common()),
            beats_coin=len(skilful),
            loses_to_coin=sum(worse(run.vs_coin) for run in runs),
            vs_coin=Spread.of(run.vs_coin.advantage for run in runs if run.vs_coin),
            advantage=Spread.of(run.vs_fixed.advantage for run in runs if run.vs_fixed),
            beats_rival=sum(against_rival) if against_rival else None,
            best_bars=dict(Counter(r.pace.best_bars for r in skilful if r.pace).most_common()),
            turnover_per_1000=Spread.of(run.turnover_per_1000 for run in runs),
            net_log_return=Spread.of(run.net_log_return for run in runs),
            break_even_bps=Spread.of(run.break_even_bps for run in runs),
            profitable=sum(better(run.profit) for run in runs),
        )

    def mostly(self, count: int) -> bool:
        """Whether that is over half of its runs."""
        return 2 * count > self.runs

    @property
    def helped(self) -> int:
        """The runs in which it is better than its frozen twin."""
        return sum(self.verdicts.get(v, 0) for v in (Verdict.ADAPTING, Verdict.BETTER_THAN_FIXED))

    @property
    def hurt(self) -> int:
        return self.verdicts.get(Verdict.CHASING_NOISE, 0)

    def claims(self, name: str) -> dict[str, int]:
        return {
            f"{name} beats a coin": self.beats_coin,
            f"{name} beats its rival": self.beats_rival or 0,
            f"{name} makes a profit": self.profitable,
            f"updating helps {name}": self.helped,
            f"updating hurts {name}": self.hurt,
        }


class RunSet(NamedTuple):
    """Results to be counted together."""

    answers: list[Answer]
    strategies: Mapping[str, Sequence[StrategySummary]]

    @classmethod
    def pooled(cls, sets: Iterable[Self]) -> Self:
        answers, strategies = [], defaultdict[str, list[StrategySummary]](list)
        for one in sets:
            answers += one.answers
            for name, runs in one.strategies.items():
                strategies[name] += runs
        return cls(answers, strategies)


class Tally(Result):
    runs: int
    answers: dict[Answer, int]
    strategies: dict[str, StrategyTally]

    @classmethod
    def of(cls, runs: RunSet) -> Self:
        return cls(
            runs=len(runs.answers),
            answers=dict(Counter(runs.answers).most_common()),
            strategies={name: StrategyTally.of(own) for name, own in runs.strategies.items()},
        )

    @property
    def asked(self) -> dict[str, StrategyTally]:
        """The strategies, without the twins that nobody asked for."""
        return {name: own for name, own in self.strategies.items() if own.asked}

    def claims(self) -> Iterator[tuple[str, int, int]]:
        """Each result that holds somewhere, in how many runs it does, and out of how many."""
        for name, own in self.asked.items():
            yield from ((claim, n, own.runs) for claim, n in own.claims(name).items() if n)


class Survival(StrEnum):
    """What is left of an advantage after costs, at most of the settings. The first that holds."""

    SUSPECT = auto()
    NO_ADVANTAGE = auto()
    FRAGILE = auto()
    """It does not beat the coin from most start points."""
    PAYS = auto()
    UNPROVEN = auto()
    DOES_NOT_PAY = auto()

    @classmethod
    def of(cls, own: StrategyTally, starts: StrategyTally | None, *, suspect: bool) -> "Survival":
        if suspect:
            return cls.SUSPECT
        if not own.mostly(own.beats_coin):
            return cls.NO_ADVANTAGE
        if starts and not starts.mostly(starts.beats_coin):
            return cls.FRAGILE
        if own.mostly(own.profitable):
            return cls.PAYS
        gains = own.net_log_return and own.net_log_return.median > 0
        return cls.UNPROVEN if gains else cls.DOES_NOT_PAY


class AfterCosts(StrategyTally):
    """One strategy on one market, over the settings that have one cost."""

    strategy: str
    cost_bps: float
    survival: Survival
