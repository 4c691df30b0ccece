"""Each metric: its name, its meaning and where its value comes from.

A name that ends in `_total` is a counter, and any other a gauge. None leaves a sample out.
"""

from collections.abc import Callable, Collection, Iterable
from dataclasses import dataclass
from typing import Any, Generic, TypeVar

from paperpace.health import ExchangeHealth
from paperpace.status import Board, LiveResult, State, Status
from paperpace.times import SECOND
from paperpace_strategies.evaluation.summary import (
    Answer,
    Flag,
    StrategySummary,
    StreamFlag,
    Verdict,
)

T = TypeVar("T")


@dataclass(frozen=True)
class Metric(Generic[T]):
    name: str
    help: str
    value: Callable[[T], float | dict[Any, float] | None]
    label: str = ""
    """If there is one, `value` gives a sample for each of its values."""


def _seconds(milliseconds: int | None) -> float | None:
    return None if milliseconds is None else milliseconds / SECOND


def _key(name: str, key: str, help_: str, label: str = "") -> Metric[T]:
    """The key may be a dotted path, through a part that may be None."""
    path = key.split(".")

    def value(subject: Any) -> Any:
        for part in path:
            subject = None if subject is None else getattr(subject, part)
        return subject

    return Metric(name, help_, value, label)


def _marks(choices: Iterable[str], chosen: Collection[str]) -> dict[str, float]:
    return {choice: choice in chosen for choice in choices}


def _advantage(name: str, key: str, help_: str) -> Metric[StrategySummary]:
    def by_rival(s: StrategySummary) -> dict[str, float]:
        intervals = {"fixed": s.vs_fixed, "coin": s.vs_coin, "rival": s.vs_rival}
        return {rival: getattr(found, key) for rival, found in intervals.items() if found}

    return Metric(name, help_, by_rival, "rival")


STREAM_METRICS: list[Metric[Status]] = [
    _key("bars_total", "bars", "Closed bars taken, the warm-up included."),
    _key("bars_scored_total", "scored", "Bars whose forecasts were scored."),
    _key("bars_up_total", "up", "Scored bars that closed above their open."),
    _key("bars_flat_total", "flat", "Scored bars that closed at their open."),
    _key("gaps_total", "gaps", "Bars missing between the first and the last."),
    _key("revised_bars_total", "revisions", "Bars that the exchange changed after they were used."),
    _key("reference_loss", "reference_loss", "Log loss on the held-out part of the warm-up."),
    _key("buy_and_hold_log_return", "buy_and_hold_log_return", "Over the scored bars."),
    _key("publish_delay_seconds", "publish_delay_seconds", "From the last close to its status."),
    Metric(
        "last_bar_timestamp_seconds", "Open time of the last bar.", lambda s: _seconds(s.last_bar)
    ),
    Metric("bar_period_seconds", "Length of a bar.", lambda s: _seconds(s.stream.period)),
    Metric("stream_state", "1 for the present state.", lambda s: _marks(State, [s.state]), "state"),
    Metric("stream_flag", "1 while a flag holds.", lambda s: _marks(StreamFlag, s.flags), "flag"),
    Metric("conclusion", "1 for the answer.", lambda s: _marks(Answer, [s.answer]), "answer"),
    Metric("stream_condition", "1, for the present one.", lambda s: {s.condition: 1}, "condition"),
    Metric(
        "winner",
        "1, if one beats the coin.",
        lambda s: {s.winner: 1} if s.winner else None,
        "strategy",
    ),
]

CORE_METRICS: list[Metric[StrategySummary]] = [
    _key("log_loss", "log_loss", "Mean log loss. A coin scores 0.6931."),
    _key("turnover_total", "turnover", "Sum of the changes in position."),
    _key("parameter_drift", "parameter_drift", "Distance of the parameters from their start."),
]

STRATEGY_METRICS: list[Metric[StrategySummary]] = [
    _key("brier", "brier", "Mean squared error of the forecasts."),
    Metric("log_loss_nats_total", "Sum of log losses.", lambda s: (s.log_loss or 0) * s.scored),
    Metric("squared_error_total", "Sum of squared errors.", lambda s: (s.brier or 0) * s.scored),
    _key("accuracy", "accuracy", "Share of bars whose direction was called right."),
    _key("accuracy_on_moved", "accuracy_on_moved", "Accuracy on the bars that were not flat."),
    _key("moved_total", "moved", "Scored bars that were not flat."),
    Metric(
        "moved_correct_total",
        "Scored bars that were not flat and were called right.",
        lambda s: round((s.accuracy_on_moved or 0) * s.moved),
    ),
    _advantage("advantage", "advantage", "How much lower the log loss is than the rival's."),
    _advantage("advantage_low", "low", "Lower bound of the advantage, valid at all times."),
    _advantage("advantage_high", "high", "Upper bound of the advantage, valid at all times."),
    Metric("verdict", "1 for the verdict.", lambda s: _marks(Verdict, [s.verdict]), "verdict"),
    Metric("flag", "1 while a flag holds.", lambda s: _marks(Flag, s.flags), "flag"),
    Metric("strategy_failed", "1 once it has stopped forecasting.", lambda s: bool(s.error)),
    _key("updates_total", "updates", "Steps, refits or gate events."),
    _key("parameter_path_total", "parameter_path", "Distance that updates moved the parameters."),
    _key("flips_total", "flips", "Changes between long and short."),
    _key("turnover_per_1000", "turnover_per_1000", "Turnover per 1,000 scored bars."),
    _key("gross_log_return", "gross_log_return", "Log equity before costs."),
    _key("net_log_return", "net_log_return", "Log equity after costs."),
    _key("net_log_return_at_bps", "net_log_return_at_bps", "Log equity at a cost a side.", "bps"),
    _key("cost_total", "cost", "Turnover times the cost a side."),
    _key("break_even_bps", "break_even_bps", "The cost a side that would leave no return."),
    _key("profit_low", "profit.low", "Lower bound of the net log return. Above 0 is a profit."),
    _key("max_drawdown", "max_drawdown", "Largest fall of net equity from a peak, as a fraction."),
    _key("probability", "probability", "Standing forecast that the next bar closes up."),
    _key("position", "position", "Standing position: 1, 0 or -1."),
    _key("gate_ema", "gate.ema", "Moving average of the strategy's log loss."),
    _key("gate_threshold", "gate.threshold", "The gate opens when the average is above this."),
    _key("gate_cooldown_bars", "gate.cooldown", "Bars until the gate may open again."),
    Metric(
        "gate_events_total", "Times that the gate opened.", lambda s: s.updates if s.gate else None
    ),
    _key("pace_best_bars", "pace.best_bars", "The memory that has forecast best."),
    Metric(
        "pace_advantage",
        "How much lower the log loss of each memory, in bars, is than the coin's.",
        lambda s: {each.bars: each.advantage for each in s.pace.memories} if s.pace else None,
        "memory",
    ),
]

LIVE_METRICS: list[Metric[LiveResult]] = [
    _key("live_scored_total", "scored", "Scored forecasts that were made before their bar ended."),
    _key("live_log_loss", "log_loss", "Mean log loss of those made before their bar ended."),
]

FORWARD_METRICS: list[Metric[LiveResult]] = [
    _key("live_advantage", "vs_coin.advantage", "Advantage over the coin on live bars."),
    _key("live_position", "position", "Position of the forward account: 1, 0 or -1."),
    _key("live_entry_price", "entry_price", "The price at which it took that position."),
    _key("live_net_log_return", "net_log_return", "Its log equity, after fees and funding."),
    _key("live_fees_total", "fees", "Fees that it paid, as a sum of fractions of equity."),
    _key("live_funding", "funding", "Funding that it paid less received, likewise."),
    _key(
        "live_slippage_bps", "slippage_bps", "How much worse its fills were than the bars' opens."
    ),
    _key("live_missed_fills_total", "missed_fills", "Trades for which no good quote came."),
]

EXCHANGE_METRICS: list[Metric[ExchangeHealth]] = [
    _key("feed_errors_total", "errors", "Requests that failed or brought invalid rows.", "kind"),
    Metric(
        "clock_offset_seconds",
        "How far the exchange's clock is ahead of the host's.",
        lambda health: health.clock_offset_seconds(),
    ),
]

DAEMON_METRICS: list[Metric[Board]] = [
    Metric("journal_writable", "0 while commits fail.", lambda board: not board.journal_error),
    _key("mqtt_connected", "broker_connected", "1 while connected."),
]
