"""The results so far, as every output shows them. A value not yet defined is None."""

from enum import StrEnum, auto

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


class StreamFlag(StrEnum):
    FLAT_MARKET = auto()


class Answer(StrEnum):
    PER_BAR = auto()
    MIDDLE = auto()
    FROZEN = auto()
    UNCLEAR = auto()


class Result(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid")


class Gate(Result):
    ema: float
    threshold: float
    cooldown: int


class Interval(Result):
    """How much lower the log loss is than a rival's, in nats a bar."""

    advantage: float
    low: float
    high: float


class LiveScore(Result):
    """Over the forecasts that were made before their bars had ended."""

    scored: int
    log_loss: float | None


class Learning(Result):
    updates: int
    parameter_drift: float | None
    parameter_path: float | None
    gate: Gate | None
    error: str | None


class Performance(Result):
    scored: int
    log_loss: float | None
    brier: float | None
    accuracy: float | None
    moved: int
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
    probability: float | None
    position: int
    vs_coin: Interval | None
    vs_fixed: Interval | None


class StrategySummary(Learning, Performance):
    twin: str | None
    verdict: Verdict
    flags: tuple[Flag, ...]


class Progress(Result):
    first_bar: int | None
    last_bar: int | None
    bars: int
    warmup_bars: int
    scored: int
    gaps: int
    up: int
    flat: int
    reference_loss: float | None
    buy_and_hold_log_return: float | None


class Summary(Progress):
    cost_bps: float
    flags: tuple[StreamFlag, ...]
    answer: Answer
    conclusion: str
    strategies: dict[str, StrategySummary]
