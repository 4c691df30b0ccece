"""A sweep for a terminal. The conclusion comes last, where it stays in view."""

from collections.abc import Iterator, Sequence

from rich.console import Group, RenderableType

from paperpace.research.sweep.findings import Findings, MarketFindings, Sweep
from paperpace.views.sweep.sentences import conclusion, extent, grid_line, usual_answer, warnings
from paperpace.views.sweep.tables import (
    MONEY_KEY,
    SKILL_KEY,
    money_tables,
    skill_tables,
    tables_by_market,
)
from paperpace.views.terminal.tables import STYLES, section, text


def sweep_findings(sweep: Sweep) -> Group:
    lines: list[RenderableType] = [text(f"{grid_line(sweep)} {SKILL_KEY} {MONEY_KEY}", "dim")]
    for market in sweep.markets:
        lines += _market(market)
    if len(sweep.markets) > 1:
        lines += ["", text(f"All {len(sweep.markets)} markets", "bold underline")]
        lines += (line for table in tables_by_market(sweep.markets) for line in section(*table))
        lines += _ending(sweep.markets, sweep.overall)
    return Group(*lines)


def _market(market: MarketFindings) -> Iterator[RenderableType]:
    yield from ("", text(f"{market.name}: {extent(market)}", "bold underline"))
    for table in (*skill_tables(market), *money_tables(market)):
        yield from section(*table)
    yield from _ending([market], market)
    yield from (text(warning, STYLES[tone]) for warning, tone in warnings(market))


def _ending(markets: Sequence[MarketFindings], findings: Findings) -> Iterator[RenderableType]:
    yield ""
    yield from (text(f"Fragile: {claim}.", STYLES["warn"]) for claim in findings.fragile)
    yield text(f"{usual_answer(markets, findings)}.", "bold")
    yield from map(text, conclusion(markets))
