"""What a reader must know before trusting a summary. Each is said only where it applies."""

from collections.abc import Iterator

from paperpace.views.wording import FLAGS, Judgement, counted, failure
from paperpace_strategies.evaluation.summary import StreamFlag, Summary

_FEW_BARS = 2000
_MANY_MISSING = 0.01
_HEIKIN_ASHI = (
    "The opens show that these are Heikin-Ashi bars, whose prices are averages that nobody could "
    "trade at. Use the market's own bars."
)


def caveats(summary: Summary) -> Iterator[Judgement]:
    if summary.heikin_ashi and StreamFlag.TOO_GOOD not in summary.flags:  # Its headline says so.
        yield Judgement(_HEIKIN_ASHI, "bad")
    if 0 < summary.scored < _FEW_BARS and not summary.winner:
        few = f"With only {counted(summary.scored, 'bar')} scored, most of what follows is luck."
        yield Judgement(f"{few} Telling skill from luck takes thousands.", "warn")
    if summary.gaps > _MANY_MISSING * summary.bars:
        share = summary.gaps / (summary.gaps + summary.bars)
        missing = f"{share:.0%} of the bars in this span are missing ({summary.gaps:,})."
        yield Judgement(f"{missing} The bars on either side of a gap count as neighbours.", "warn")
    if StreamFlag.FLAT_MARKET in summary.flags:
        yield Judgement(_thin_market(summary), "warn")
    errors = {strategy.error for strategy in summary.asked.values()}
    for name, strategy in summary.strategies.items():
        if strategy.error and (strategy.asked or strategy.error not in errors):
            yield Judgement(failure(name, strategy), "bad")


def _thin_market(summary: Summary) -> str:
    return (
        f"This is a thin market: {summary.flat / summary.scored:.0%} of its bars closed where they "
        "opened. Skill leaves those out, and paper trades may be at prices that nobody offered."
    )


def remarks(summary: Summary) -> list[str]:
    """A sentence for each flag on a strategy."""
    return [f"{name} {FLAGS[flag]}." for name, own in summary.asked.items() for flag in own.flags]
