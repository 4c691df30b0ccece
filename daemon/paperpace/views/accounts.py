"""The scoreboards of the paper accounts."""

from collections.abc import Callable

from paperpace.status import LiveResult, StreamSummary
from paperpace.views.scoreboards import Cell, Scoreboard, finding, judged, tabulated, with_margin
from paperpace.views.wording import (
    POSITIONS,
    UNKNOWN,
    Judgement,
    counted,
    number,
    percent,
    price,
)
from paperpace_strategies.evaluation.conclusion import listed
from paperpace_strategies.evaluation.summary import (
    Flag,
    StrategySummary,
    StreamFlag,
    Summary,
)
from paperpace_strategies.evaluation.verdict import better, worse
from paperpace_strategies.trading.account import COST_LEVELS_BPS

_THIN_PROFIT = Judgement("a profit, at thin prices", "warn")


def money(summary: Summary) -> Scoreboard:
    thin = StreamFlag.FLAT_MARKET in summary.flags
    columns: dict[str, Callable[[StrategySummary], Cell]] = {
        "Finding": lambda s: finding(summary, s, _outcome(s, thin)),
        "After costs": _net_return,
        "Before costs": lambda s: Cell(_return(s, s.gross_log_return)),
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
    if careful := [name for name, own in summary.asked.items() if own.rule == "cost_aware"]:
        key += f" A trade by {listed(careful)} needs an expected move that pays its costs."
    if (held := summary.buy_and_hold_log_return) is not None:
        key += f" Buying and holding returned {percent(held)}."
    return tabulated(summary.asked, columns, key)


def costs(summary: Summary) -> Scoreboard:
    rows = {
        name: [Cell(_return(own, own.net_log_return_at_bps[bps])) for bps in COST_LEVELS_BPS]
        for name, own in summary.asked.items()
    }
    key = "What the same trades would have returned at other costs a side."
    return Scoreboard([f"{bps} bps" for bps in COST_LEVELS_BPS], rows, key)


def since_start(summary: StreamSummary) -> Scoreboard:
    columns: dict[str, Callable[[LiveResult], Cell]] = {
        "Finding": lambda s: judged(summary, _outcome(s)),
        "Return": _net_return,
        "Position": lambda s: Cell(
            POSITIONS[s.position], f"from {price(s.entry_price)}" if s.entry_price else ""
        ),
        "Skill": lambda s: with_margin(s.vs_coin),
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


def _outcome(account: StrategySummary | LiveResult, thin: bool = False) -> Judgement:
    if _is_ruined(account):
        return Judgement("ruined", "bad")
    if not account.turnover:
        return Judgement("has not traded", "plain")
    if better(account.profit):
        return _THIN_PROFIT if thin else Judgement("a profit", "good")
    if worse(account.profit):
        return Judgement("a loss", "bad")
    return Judgement(f"{'up' if account.net_log_return > 0 else 'down'}, could be luck", "plain")


def _net_return(account: StrategySummary | LiveResult) -> Cell:
    """With the range that luck could explain. Of a plain loss that would say nothing more."""
    net, profit = _return(account, account.net_log_return), account.profit
    if not profit or not account.turnover or worse(profit) or _is_ruined(account):
        return Cell(net)
    return Cell(net, f"({percent(profit.low)} to {percent(profit.high)})")


def _return(account: StrategySummary | LiveResult, log_return: float) -> str:
    """A ruined account keeps a trace of equity only so that it has a logarithm."""
    return "-100%" if _is_ruined(account) else percent(log_return)


def _is_ruined(account: StrategySummary | LiveResult) -> bool:
    return isinstance(account, StrategySummary) and Flag.RUINED in account.flags


def _bps(value: float | None) -> str:
    return UNKNOWN if value is None else f"{value:,.1f} bps"


def _funding(paid: float) -> str:
    return f"({abs(paid):.2%} funding {'paid' if paid > 0 else 'received'})" if paid else ""


def _won(rate: float | None) -> str:
    return "" if rate is None else f"({rate:.0%} won)"
