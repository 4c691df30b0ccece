"""A summary for a terminal. A short one shows only the start, so what matters most comes first."""

from collections.abc import Iterator

from rich.console import Group, RenderableType

from paperpace.status import StreamSummary
from paperpace.views import accounts, scoreboards
from paperpace.views.caveats import caveats, remarks
from paperpace.views.terminal.tables import STYLES, section, text
from paperpace.views.wording import coverage, rivalries, waiting
from paperpace_strategies.evaluation.conclusion import sentences
from paperpace_strategies.evaluation.summary import Summary


def scoreboard(title: str, summary: Summary) -> Group:
    return Group(text(title, "bold"), *_conclusion(summary), *_tables(summary))


def _conclusion(summary: Summary) -> Iterator[RenderableType]:
    if summary.scored:
        said = (*sentences(summary), rivalries(summary))
        yield text(coverage(summary))
        yield ""
        yield from (text(sentence, "bold") for sentence in said if sentence)
    else:
        yield text(". ".join(waiting(summary)))
    yield from (text(caveat, STYLES[tone]) for caveat, tone in caveats(summary))


def _tables(summary: Summary) -> Iterator[RenderableType]:
    if summary.scored:
        yield from section("Does anything beat a coin?", scoreboards.skill(summary))
    if summary.bars >= summary.warmup_bars and isinstance(summary, StreamSummary):
        yield from section("Since it went live", accounts.since_start(summary))
    if summary.scored:
        yield from section("How fast should it learn?", scoreboards.pace(summary))
        yield from section("Does updating help?", scoreboards.updating(summary))
        yield from (text(remark, STYLES["warn"]) for remark in remarks(summary))
        yield from section("Does it pay?", accounts.money(summary))
    if summary.bars >= summary.warmup_bars:
        yield from section("The next bar", scoreboards.next_bar(summary))
