"""A summary as tables, the same on a page and in a terminal."""

import math
from collections.abc import Callable, Mapping
from typing import NamedTuple, TypeVar

from paperpace.status import LiveResult, StreamSummary
from paperpace.views.strategies import paced
from paperpace.views.wording import (
    FAILED,
    POSITIONS,
    UNKNOWN,
    VERDICTS,
    Judgement,
    Tone,
    against,
    counted,
    number,
    pace_key,
    percent,
    price,
)
from paperpace_strategies.evaluation.scores import COIN_LOSS
from paperpace_strategies.evaluation.summary import (
    Answer,
    Flag,
    Interval,
    StrategySummary,
    StreamFlag,
    Summary,
)
from paperpace_strategies.evaluation.verdict import better, worse
from paperpace_strategies.trading.account import COST_LEVELS_BPS

T = TypeVar("T")


class Cell(NamedTuple):
    text: str
    aside: str = ""
    """A detail, such as a margin."""
    tone: Tone | None = None
    """Set if the cell is a judgement in words. A table's judgements are its first columns."""


class Scoreboard(NamedTuple):
    headings: list[str]
    rows: dict[str, list[Cell]]
    key: str
    """How to read it."""
    corner: str = "Strategy"
    """The heading over the rows' names."""


def skill(summary: Summary) -> Scoreboard:
    """Every column counts the same bars: those that moved."""
    columns: dict[str, Callable[[StrategySummary], Cell]] = {
        "Finding": lambda s: _finding(summary, s, against("a coin", s.vs_coin)),
        "Skill": lambda s: _interval(s.vs_coin),
        "Log loss": lambda s: Cell(number(s.log_loss_on_moved, ".4f")),
        "Called right": lambda s: Cell(number(s.accuracy_on_moved, ".1%")),
    }
    if any(strategy.against for strategy in summary.asked.values()):
        columns["Gain over rival"] = lambda s: _interval(s.vs_rival)
    key = (
        f"Log loss measures wrong forecasts, and a coin scores {COIN_LOSS:.4f}. Skill is how much "
        "less a strategy scores, and counts once it exceeds its margin. All leave out flat bars."
    )
    return tabulated(summary.asked, columns, key)


def pace(summary: Summary) -> Scoreboard:
    if not (found := paced(summary)):
        return Scoreboard([], {}, "")
    name, memories = found[0], found[1].memories
    rows = {
        "skill": [Cell(f"{memory.advantage:+.4f}") for memory in memories],
        "weight": [Cell(f"{memory.weight:.0%}") for memory in memories],
    }
    return Scoreboard(
        [f"{m.bars:,}" for m in memories], rows, pace_key(summary, name), "Memory, bars"
    )


def updating(summary: Summary) -> Scoreboard:
    columns: dict[str, Callable[[StrategySummary], Cell]] = {
        "Finding": lambda s: _finding(summary, s, VERDICTS[s.verdict]),
        "Gain over twin": lambda s: _interval(s.vs_fixed),
        "Updates": lambda s: Cell(f"{s.updates:,}"),
        "Drift": lambda s: Cell(number(s.parameter_drift, ".3f")),
    }
    key = (
        "A frozen twin is the same model, never updated after the warm-up. The gain is the log "
        "loss saved against it, over all bars. That one fit is a matter of luck, so another "
        "start may answer differently."
    )
    return tabulated({name: s for name, s in summary.asked.items() if s.twin}, columns, key)


def money(summary: Summary) -> Scoreboard:
    thin = StreamFlag.FLAT_MARKET in summary.flags
    columns: dict[str, Callable[[StrategySummary], Cell]] = {
        "Finding": lambda s: _finding(summary, s, _outcome(s, s.flags, thin)),
        "After costs": _net_return,
        "Before costs": lambda s: Cell(percent(s.gross_log_return)),
        "Break-even": lambda s: Cell(_bps(s.break_even_bps) if s.gross_log_return > 0 else UNKNOWN),
        "Closed trades": lambda s: Cell(f"{s.trades:,}", _won(s.win_rate)),
        "Sharpe": lambda s: Cell(number(s.sharpe, "+,.1f")),
        "Worst fall": lambda s: Cell(
            f"{s.max_drawdown:.1%}" if s.max_drawdown < 0.999 else ">99.9%"
        ),
    }
    key = (
        f"Each trades its whole account on paper, at {summary.cost_bps:g} bps a side; a basis "
        "point (bp) is 0.01%. A gain is called a profit only if luck cannot explain it. "
        "Break-even is the cost that would leave nothing, and Sharpe is the yearly return for its "
        "risk."
    )
    if (held := summary.buy_and_hold_log_return) is not None:
        key += f" Buying and holding returned {percent(held)}."
    return tabulated(summary.asked, columns, key)


def costs(summary: Summary) -> Scoreboard:
    rows = {
        name: [Cell(percent(strategy.net_log_return_at_bps[bps])) for bps in COST_LEVELS_BPS]
        for name, strategy in summary.asked.items()
    }
    key = "What the same trades would have returned at other costs a side."
    return Scoreboard([f"{bps} bps" for bps in COST_LEVELS_BPS], rows, key)


def next_bar(summary: Summary) -> Scoreboard:
    columns: dict[str, Callable[[StrategySummary], Cell]] = {
        "Chance of a rise": lambda s: Cell(_chance(s.probability)),
        "Wants to be": lambda s: Cell(UNKNOWN if s.probability is None else POSITIONS[s.position]),
    }
    return tabulated(summary.asked, columns, "Each forecast for the next bar, and its position.")


def since_start(summary: StreamSummary) -> Scoreboard:
    columns: dict[str, Callable[[LiveResult], Cell]] = {
        "Finding": lambda s: _judged(summary, _outcome(s)),
        "Return": _net_return,
        "Position": lambda s: Cell(
            POSITIONS[s.position], f"from {price(s.entry_price)}" if s.entry_price else ""
        ),
        "Skill": lambda s: _interval(s.vs_coin),
        "Closed trades": lambda s: Cell(
            f"{s.trades:,}", f"({s.missed_fills:,} missed)" * bool(s.missed_fills)
        ),
        "Fees": lambda s: Cell(f"{s.fees:.2%}", _funding(s.funding)),
        "Slippage": lambda s: Cell(_bps(s.slippage_bps)),
    }
    live = {name: summary.live[name] for name in summary.asked if name in summary.live}
    bars = sorted({result.scored for result in live.values()} or {0})
    key = (
        f"{f'{bars[0]:,} to ' * (len(bars) > 1)}{counted(bars[-1], 'bar')} had a forecast before "
        "closing, and only those count here. These accounts trade at the real bid or ask, and pay "
        "fees and funding. Slippage is how much worse that was than the bar's open."
    )
    return tabulated(live, columns, key)


def tabulated(
    rows: Mapping[str, T], columns: Mapping[str, Callable[[T], Cell]], key: str
) -> Scoreboard:
    cells = {name: [cell(row) for cell in columns.values()] for name, row in rows.items()}
    return Scoreboard(list(columns), cells, key)


def _finding(summary: Summary, strategy: StrategySummary, judgement: Judgement) -> Cell:
    return _judged(summary, FAILED if strategy.error else judgement)


def _judged(summary: Summary, judgement: Judgement) -> Cell:
    if summary.answer is Answer.SUSPECT and judgement.tone == "good":
        return Cell("too good to trust", tone="warn")
    return Cell(judgement.text, tone=judgement.tone)


def _outcome(
    account: StrategySummary | LiveResult, flags: tuple[Flag, ...] = (), thin: bool = False
) -> Judgement:
    if Flag.RUINED in flags:
        return Judgement("ruined", "bad")
    if not account.turnover:
        return Judgement("has not traded", "plain")
    if better(account.profit):
        return (
            Judgement("a profit, at thin prices", "warn") if thin else Judgement("a profit", "good")
        )
    if worse(account.profit):
        return Judgement("a loss", "bad")
    return Judgement(f"{'up' if account.net_log_return > 0 else 'down'}, could be luck", "plain")


def _interval(interval: Interval | None) -> Cell:
    if interval is None:
        return Cell(UNKNOWN)
    return Cell(f"{interval.advantage:+.4f}", f"±{interval.high - interval.advantage:.4f}")


def _net_return(account: StrategySummary | LiveResult) -> Cell:
    """With the range that luck could explain. Of a plain loss that would say nothing more."""
    net, profit = percent(account.net_log_return), account.profit
    if not profit or not account.turnover or worse(profit):
        return Cell(net)
    return Cell(net, f"({percent(profit.low)} to {percent(profit.high)})")


def _chance(probability: float | None) -> str:
    """Rounded towards a half, or it could seem to reach a threshold that it does not."""
    if probability is None:
        return UNKNOWN
    return f"{50 + math.trunc(round(1000 * (probability - 0.5), 9)) / 10:.1f}%"


def _bps(value: float | None) -> str:
    return UNKNOWN if value is None else f"{value:,.1f} bps"


def _funding(paid: float) -> str:
    return f"({abs(paid):.2%} funding {'paid' if paid > 0 else 'received'})" if paid else ""


def _won(rate: float | None) -> str:
    return "" if rate is None else f"({rate:.0%} won)"
