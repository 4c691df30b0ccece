"""Each strategy's totals. It needs only a summary."""

from collections.abc import Callable, Mapping
from typing import TypeAlias

from paperpace.status import StreamSummary
from paperpace.views.charts.palette import RULER, pens
from paperpace.views.html.blocks import badge, named, note, number, section, table
from paperpace.views.html.conclusion import verdict_badge
from paperpace.views.html.markup import Html, join, tag
from paperpace.views.wording import FLAGS, POSITIONS
from paperpace_strategies.evaluation.scores import COIN_LOSS
from paperpace_strategies.evaluation.summary import (
    Flag,
    Interval,
    LiveScore,
    StrategySummary,
    Summary,
)

Columns: TypeAlias = Mapping[str, Callable[[StrategySummary], str]]

_FORECASTS: Columns = {
    "Verdict": lambda s: join(
        verdict_badge(s.verdict),
        *(badge(flag.replace("_", " "), "warn") for flag in s.flags),
        badge("failed", "bad") if s.error else None,
    ),
    "Log loss": lambda s: number(s.log_loss, ".4f"),
    "vs frozen": lambda s: _interval(s.vs_fixed),
    "vs coin": lambda s: _interval(s.vs_coin),
    "Accuracy": lambda s: number(s.accuracy, ".1%"),
    "Updates": lambda s: f"{s.updates:,}",
}
_ACCOUNTS: Columns = {
    "Net": lambda s: f"{s.net_log_return:+,.3f}",
    "Gross": lambda s: f"{s.gross_log_return:+,.3f}",
    "Break-even, bps": lambda s: number(s.break_even_bps, "+,.2f"),
    "Turnover": lambda s: f"{s.turnover:,}",
    "Worst drawdown": lambda s: f"{s.max_drawdown:.1%}",
    "Next bar": lambda s: (
        number(None, "")
        if s.probability is None
        else f"{s.probability:.0%} up, {POSITIONS[s.position]}"
    ),
}


def scoreboard(summary: Summary) -> Html | None:
    if summary.bars < summary.warmup_bars:
        return None
    forecasts, headings = _rows(summary, _FORECASTS), ["Strategy", *_FORECASTS]
    live = summary.live if isinstance(summary, StreamSummary) else {}
    if any(score.scored for score in live.values()):
        headings.append("Live log loss")
        for row, name in zip(forecasts, summary.strategies, strict=True):
            score = live.get(name, LiveScore(scored=0, log_loss=None))
            row.append(join(number(score.log_loss, ".4f"), tag("small", f" on {score.scored:,}")))

    held = number(summary.buy_and_hold_log_return, "+,.3f")
    holding = [named("buy and hold", RULER), "", held, *[""] * (len(_ACCOUNTS) - 2)]
    raised = [flag for flag in Flag if any(flag in s.flags for s in summary.strategies.values())]
    return section(
        "Scoreboard",
        table(headings, forecasts, text_columns=2),
        note(
            f"Lower log loss is better, and a coin scores {COIN_LOSS:.4f}. “vs” is how much lower "
            "it is than the rival's; it is coloured once it exceeds its margin. ",
            *(f"“{flag.replace('_', ' ').capitalize()}” {FLAGS[flag]}. " for flag in raised),
        ),
        table(["Paper account", *_ACCOUNTS], [*_rows(summary, _ACCOUNTS), holding]),
        note(
            f"Net and gross are log returns at {summary.cost_bps:g} and 0 bps a trade: +0.693 "
            "doubles the account, and -0.693 halves it. Break-even is the cost that would leave "
            "nothing."
        ),
    )


def _rows(summary: Summary, columns: Columns) -> list[list[str]]:
    return [
        [named(name, pen), *(cell(summary.strategies[name]) for cell in columns.values())]
        for name, pen in pens(summary.strategies).items()
    ]


def _interval(interval: Interval | None) -> str:
    if interval is None:
        return number(None, "")
    tone = "good" if interval.low > 0 else "bad" if interval.high < 0 else None
    margin = tag("small", f" ±{interval.high - interval.advantage:.4f}")
    return join(tag("span", f"{interval.advantage:+.4f}", class_=tone), margin)
