"""One stream, in the order of a reader's questions. The page and the report share it.

What a summary holds is written here. The rest needs every bar, and is handed in as `Part`s.
"""

from collections.abc import Callable
from enum import StrEnum, auto

from paperpace.status import StreamSummary
from paperpace.times import format_duration
from paperpace.views import accounts, scoreboards
from paperpace.views.caveats import caveats, remarks
from paperpace.views.charts.pace import pace_chart
from paperpace.views.html.blocks import folded, grid, headline, note, notice, section, stack
from paperpace.views.html.markup import Html, join, tag
from paperpace.views.html.tables import strategy_table
from paperpace.views.strategies import descriptions
from paperpace.views.wording import coverage, rivalries, waiting
from paperpace_strategies.evaluation.conclusion import sentences
from paperpace_strategies.evaluation.summary import Summary


class Part(StrEnum):
    WEIGHTS = auto()
    EQUITY = auto()
    PRICES = auto()
    RECENT_RETURNS = auto()
    TRADES = auto()
    SKILL = auto()
    UPDATING = auto()
    BEHAVIOUR = auto()
    PHASES = auto()
    BACKGROUND = auto()
    AGREEMENT = auto()
    STARTS = auto()


Parts = dict[Part, Html | None]
PartSource = Callable[[Part], Html | None]


def stream_view(subject: str, summary: Summary, part: PartSource) -> Html:
    warnings = (notice(*caveat) for caveat in caveats(summary))
    if not summary.scored:
        ready = summary.bars >= summary.warmup_bars
        now = _now(summary, lambda _: None) if ready else None
        return join(headline(subject, *waiting(summary)), *warnings, now)
    skill, *others = (*sentences(summary), rivalries(summary))
    return join(
        headline(
            subject,
            skill,
            *(tag("span", sentence, class_="lead") for sentence in others if sentence),
            tag("span", coverage(summary), " ", part(Part.AGREEMENT), class_="note"),
        ),
        *warnings,
        _skill(summary),
        _pace(summary, part),
        section(
            "Does it pay?", strategy_table(summary, accounts.money(summary)), part(Part.EQUITY)
        ),
        _now(summary, part),
        _detail(summary, part),
    )


def _skill(summary: Summary) -> Html:
    return section(
        "Does anything beat a coin?",
        note(
            f"After each {format_duration(summary.period)} bar, every strategy gives the chance "
            "that the next will close above its open. A coin always says 50%."
        ),
        strategy_table(summary, scoreboards.skill(summary), descriptions(summary)),
    )


def _pace(summary: Summary, part: PartSource) -> Html | None:
    if not (pace := pace_chart(summary)):
        return None
    return section("How fast should it learn?", grid(pace, part(Part.WEIGHTS)))


def _now(summary: Summary, part: PartSource) -> Html:
    next_bar = stack(strategy_table(summary, scoreboards.next_bar(summary)))
    recent = part(Part.RECENT_RETURNS)
    if not isinstance(summary, StreamSummary):
        return section("Where did it end?", part(Part.PRICES), grid(next_bar, recent))
    return section(
        "What is it doing now?",
        tag("h3", "Since it went live"),
        strategy_table(summary, accounts.since_start(summary)),
        part(Part.PRICES),
        grid(stack(next_bar, recent), part(Part.TRADES)),
    )


def _detail(summary: Summary, part: PartSource) -> Html:
    updating = strategy_table(summary, scoreboards.updating(summary))
    flags = note(" ".join(remarks(summary))) if remarks(summary) else None
    return section(
        "In more detail",
        folded("Skill over time", part(Part.SKILL)),
        folded("Does updating help?", updating, flags, part(Part.UPDATING)) if updating else None,
        folded("Is it the luck of the start?", part(Part.STARTS)),
        folded("In which markets does it do well?", part(Part.PHASES)),
        folded("How the strategies behave", part(Part.BEHAVIOUR)),
        folded("Returns at other costs", strategy_table(summary, accounts.costs(summary))),
        folded("What this rests on", part(Part.BACKGROUND)),
    )
