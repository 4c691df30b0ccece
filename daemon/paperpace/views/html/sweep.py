"""A sweep as one HTML file."""

from collections.abc import Iterable, Iterator

from paperpace.research.sweep.findings import Findings, MarketFindings, Sweep
from paperpace.views.html.blocks import folded, grid, headline, note, notice, section
from paperpace.views.html.document import document
from paperpace.views.html.markup import Html, tag
from paperpace.views.html.sweep_maps import by_market, by_setting, by_start
from paperpace.views.html.tables import scoreboard_table
from paperpace.views.scoreboards import Scoreboard
from paperpace.views.sweep.sentences import conclusion, extent, grid_line, usual_answer, warnings
from paperpace.views.sweep.tables import (
    MONEY_KEY,
    SKILL_KEY,
    money_tables,
    skill_tables,
    tables_by_market,
)

_SKILL, _MONEY = "Does anything beat a coin?", "Does it survive costs?"


def sweep_report(sweep: Sweep) -> str:
    markets = sweep.markets
    subject = f"Sweep of {markets[0].name if len(markets) == 1 else f'{len(markets)} markets'}"
    top = headline(
        subject,
        usual_answer(markets, sweep.overall),
        *(tag("span", sentence, class_="lead") for sentence in conclusion(markets)),
        tag("span", grid_line(sweep), class_="note"),
    )
    failures = (notice(f"Left out: {failure.error}", "bad") for failure in sweep.failures)
    body = _market(markets[0], sweep) if len(markets) == 1 else _all_markets(sweep)
    return document(subject, top, *failures, *body)


def _all_markets(sweep: Sweep) -> Iterator[Html]:
    yield section(_SKILL, note(SKILL_KEY), by_market(sweep.markets), *_fragile(sweep.overall))
    yield section(_MONEY, note(MONEY_KEY), *_tables(tables_by_market(sweep.markets)))
    details = (
        folded(
            market.name,
            tag("p", " ".join([f"{usual_answer([market], market)}.", *conclusion([market])])),
            *_market(market, sweep),
        )
        for market in sweep.markets
    )
    yield section("Market by market", *details)


def _market(market: MarketFindings, sweep: Sweep) -> Iterator[Html]:
    yield note(f"{extent(market)}.")
    yield from (notice(*warning) for warning in warnings(market))
    alone = len(sweep.markets) == 1
    skill, money = by_setting(market, sweep.grid)
    yield section(
        _SKILL,
        note(SKILL_KEY) if alone else None,
        *_tables(skill_tables(market)),
        *_fragile(market),
        grid(by_start(market), *skill),
    )
    yield section(
        _MONEY,
        note(MONEY_KEY) if alone else None,
        *_tables(money_tables(market)),
        folded("Net return by setting", grid(*money)) if money else None,
    )


def _tables(tables: Iterable[tuple[str, Scoreboard]]) -> Iterator[Html | None]:
    for title, board in tables:
        yield from (tag("h3", title), scoreboard_table(board))


def _fragile(findings: Findings) -> Iterator[Html]:
    return (tag("p", tag("strong", "Fragile: "), f"{claim}.") for claim in findings.fragile)
