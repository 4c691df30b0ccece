"""The results so far, as every output shows them. A value not yet defined is None."""

from enum import StrEnum, auto
from typing import Any

from pydantic import BaseModel, ConfigDict


class Verdict(StrEnum):
    BASELINE = auto()
    ADAPTING = auto()
    BETTER_THAN_FIXED = auto()
    CHASING_NOISE = auto()
    UNDECIDED = auto()


class Flag(StrEnum):
    OVERCONFIDENT = auto()
    GROSS_ONLY = auto()
    CHURNING = auto()
    RUINED = auto()


class StreamFlag(StrEnum):
    FLAT_MARKET = auto()
    TOO_GOOD = auto()


class Answer(StrEnum):
    SUSPECT = auto()
    PER_BAR = auto()
    MIDDLE = auto()
    FROZEN = auto()
    NO_SKILL = auto()
    UNCLEAR = auto()


class Result(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", defer_build=True)


class Gate(Result):
    ema: float
    threshold: float
    cooldown: int


class Interval(Result):
    """How much lower the log loss is than a rival's, in nats a bar."""

    advantage: float
    low: float
    high: float


class Profit(Result):
    """An account's net log return, and how far luck could have moved it."""

    total: float
    low: float
    high: float


class Memory(Result):
    bars: int
    advantage: float
    """Over the coin, in nats for each bar that moved."""
    weight: float


class Pace(Result):
    """How well each length of memory has forecast, from the shortest to the longest."""

    best_bars: int
    memories: tuple[Memory, ...]


class LiveScore(Result):
    """Over the forecasts that were made before their bars had ended."""

    scored: int
    log_loss: float | None
    vs_coin: Interval | None = None


class Learning(Result):
    updates: int
    parameter_drift: float | None
    parameter_path: float | None
    gate: Gate | None
    pace: Pace | None = None
    error: str | None


class Performance(Result):
    scored: int
    log_loss: float | None
    brier: float | None
    accuracy: float | None
    moved: int
    log_loss_on_moved: float | None
    accuracy_on_moved: float | None
    turnover: int
    flips: int
    turnover_per_1000: float | None
    gross_log_return: float
    net_log_return: float
    cost: float
    break_even_bps: float | None
    max_drawdown: float
    net_log_return_at_bps: dict[int, float]
    profit: Profit | None
    sharpe: float | None
    trades: int
    """Those that have been closed."""
    win_rate: float | None
    probability: float | None
    position: int
    vs_coin: Interval | None
    vs_fixed: Interval | None
    vs_rival: Interval | None


class StrategySummary(Learning, Performance):
    asked: bool
    """False for a twin that joined the line-up by itself."""
    rule: str
    twin: str | None
    against: str | None
    verdict: Verdict
    flags: tuple[Flag, ...]


class Progress(Result):
    period: int
    first_bar: int | None
    last_bar: int | None
    bars: int
    warmup_bars: int
    scored: int
    gaps: int
    up: int
    flat: int
    heikin_ashi: bool
    reference_loss: float | None
    buy_and_hold_log_return: float | None


class Summary(Progress):
    cost_bps: float
    flags: tuple[StreamFlag, ...]
    winner: str | None
    answer: Answer
    conclusion: str
    strategies: dict[str, StrategySummary]
    settings: dict[str, Any]

    @property
    def asked(self) -> dict[str, StrategySummary]:
        """The strategies that belong in headlines and scoreboards."""
        return {name: strategy for name, strategy in self.strategies.items() if strategy.asked}
