"""A summary as a table for people."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from typing import TypeAlias

from rich.console import Console, ConsoleOptions, Group, RenderableType, RenderResult
from rich.table import Table
from rich.text import Text

from paperpace.status import StreamSummary
from paperpace.times import format_time
from paperpace.views.wording import FLAGS, POSITIONS, failure, thin_market
from paperpace_strategies.evaluation.scores import COIN_LOSS
from paperpace_strategies.evaluation.summary import Interval, StrategySummary, StreamFlag, Summary
from paperpace_strategies.evaluation.verdict import HEADLINES

Columns: TypeAlias = dict[str, Callable[[StrategySummary], str]]

_ANY_WIDTH = 1000
_EVIDENCE: Columns = {
    "log loss": lambda s: _number(s.log_loss, ".4f"),
    "vs frozen": lambda s: _interval(s.vs_fixed),
    "vs coin": lambda s: _interval(s.vs_coin),
    "verdict": lambda s: "failed" if s.error else s.verdict,
}
_CONDUCT: Columns = {
    "accuracy": lambda s: _number(s.accuracy, ".1%"),
    "updates": lambda s: f"{s.updates:,}",
    "drift": lambda s: _number(s.parameter_drift, ".3f"),
    "turnover": lambda s: f"{s.turnover:,}",
    "gross": lambda s: f"{s.gross_log_return:+.2f}",
    "net": lambda s: f"{s.net_log_return:+.2f}",
    "break-even": lambda s: _number(s.break_even_bps, "+.1f"),
    "next bar": lambda s: f"{_number(s.probability, '.2f')} {POSITIONS[s.position]:<5}",
}


def scoreboard(title: str, summary: Summary) -> Group:
    heading = Text(title, style="bold")
    if summary.bars < summary.warmup_bars or summary.first_bar is None or not summary.last_bar:
        return Group(heading, Text(f"{summary.bars} of the warm-up's {summary.warmup_bars} bars"))

    span = (
        f"{format_time(summary.first_bar)} to {format_time(summary.last_bar)}: "
        f"{summary.scored:,} bars scored, {summary.gaps:,} missing"
    )
    if isinstance(summary, StreamSummary):
        span += f"\n{_live(summary)}; {summary.revisions:,} bars revised later"
    key = (
        f"Lower log loss is better: a coin scores {COIN_LOSS:.4f}. vs is the advantage over a "
        f"rival. Gross and net are log returns at 0 and {summary.cost_bps:g} bps a trade, "
        "and break-even is in bps."
    )
    if (held := summary.buy_and_hold_log_return) is not None:
        key += f" Buying and holding gave {held:+.2f}."
    return Group(
        heading,
        Text(span),
        Text(summary.conclusion, style="bold"),
        "",
        _Table(summary, _EVIDENCE),
        "",
        _Table(summary, _CONDUCT),
        "",
        *_notes(summary),
        Text(key, style="dim"),
    )


def overview(summaries: Iterable[StreamSummary]) -> Table:
    """One line for each stream."""
    table = Table("stream", "last bar", "scored", "answer", box=None, pad_edge=False)
    for summary in summaries:
        cells = (format_time(summary.last_bar or 0), f"{summary.scored:,}")
        table.add_row(Text(str(summary.stream)), *cells, HEADLINES[summary.answer])
    for column in table.columns:
        column.overflow = "fold"
    return table


def _live(summary: StreamSummary) -> str:
    least, *_, most = sorted(2 * [live.scored for live in summary.live.values()])
    return f"{least:,}{'' if least == most else f' to {most:,}'} of them were forecast live"


@dataclass
class _Table:
    """Columns that do not fit the terminal go on in another table, so that no word is broken."""

    summary: Summary
    columns: Columns

    def __rich_console__(self, console: Console, options: ConsoleOptions) -> RenderResult:
        def fits(headings: list[str]) -> bool:
            size = console.measure(self._of(headings), options=options.update_width(_ANY_WIDTH))
            return size.maximum <= options.max_width

        headings = list(self.columns)
        while headings:
            count = next((n for n in range(len(headings), 1, -1) if fits(headings[:n])), 1)
            yield self._of(headings[:count])
            if headings := headings[count:]:
                yield ""

    def _of(self, headings: list[str]) -> Table:
        table = Table(box=None, pad_edge=False, collapse_padding=self.columns is _CONDUCT)
        table.add_column("strategy", style="bold", overflow="fold")
        for heading in headings:
            table.add_column(heading, justify="left" if heading == "verdict" else "right")
        for name, strategy in self.summary.strategies.items():
            table.add_row(name, *(self.columns[heading](strategy) for heading in headings))
        return table


def _notes(summary: Summary) -> Iterator[RenderableType]:
    if StreamFlag.FLAT_MARKET in summary.flags:
        yield Text(f"{StreamFlag.FLAT_MARKET}: {thin_market(summary)}", "yellow")
    for name, strategy in summary.strategies.items():
        for flag in strategy.flags:
            yield Text(f"{flag}: {name} {FLAGS[flag]}.", "yellow")
        if strategy.error:
            yield Text(failure(name, strategy), "red")


def _interval(interval: Interval | None) -> str:
    if interval is None:
        return "-"
    return f"{interval.advantage:+.4f} ±{interval.high - interval.advantage:.4f}"


def _number(value: float | None, spec: str) -> str:
    return "-" if value is None else format(value, spec)
