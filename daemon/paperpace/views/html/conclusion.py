"""The answer in plain words. It needs only a summary."""

import math
from collections.abc import Iterator

from paperpace.views.html.blocks import Tone, badge, headline, listed, notice
from paperpace.views.html.markup import Html, join, tag
from paperpace.views.wording import failure, thin_market
from paperpace_strategies.evaluation.summary import StrategySummary, StreamFlag, Summary, Verdict

VERDICTS: dict[Verdict, tuple[Tone, str]] = {
    Verdict.ADAPTING: ("good", "better than the same model left frozen, and better than a coin"),
    Verdict.BETTER_THAN_FIXED: (
        "info",
        "better than the same model left frozen, but not shown to be better than a coin",
    ),
    Verdict.UNDECIDED: ("plain", "not yet told apart from the same model left frozen"),
    Verdict.CHASING_NOISE: ("bad", "worse than the same model left frozen"),
}


def conclusion(subject: str, summary: Summary, *more: Html | None) -> Html:
    """`more` adds findings."""
    if summary.bars < summary.warmup_bars:
        have = f"{summary.bars:,} of the {summary.warmup_bars:,} bars that the first fit needs"
        return headline(subject, "Waiting for bars", f"There are {have}.")
    if not summary.scored:
        wait = "The warm-up is done and the first forecasts stand. The next bar will score them."
        return join(headline(subject, "Nothing is scored yet", wait), *_warnings(summary))

    answer, comma, rest = summary.conclusion.partition(", ")
    sentence = join(answer, comma, tag("span", rest))
    findings = tag("ul", *_verdicts(summary), _money(summary), *more, class_="findings")
    return join(headline(subject, sentence), findings, *_warnings(summary))


def verdict_badge(verdict: Verdict) -> Html:
    return badge(verdict.replace("_", " "), VERDICTS.get(verdict, ("plain",))[0])


def finding(label: Html, *text: str) -> Html:
    return tag("li", label, tag("p", *text))


def _running(summary: Summary) -> dict[str, StrategySummary]:
    return {name: strategy for name, strategy in summary.strategies.items() if not strategy.error}


def _verdicts(summary: Summary) -> Iterator[Html]:
    for verdict, (_, meaning) in VERDICTS.items():
        if names := [name for name, s in _running(summary).items() if s.verdict is verdict]:
            verb = "is" if len(names) == 1 else "are"
            yield finding(verdict_badge(verdict), tag("b", listed(names)), f" {verb} {meaning}.")


def _money(summary: Summary) -> Html:
    """So that nobody mistakes a better log loss for a profit."""
    traded = {n: s for n, s in _running(summary).items() if s.turnover}
    gained = [name for name, strategy in traded.items() if strategy.net_log_return > 0]
    costs = f"At {summary.cost_bps:g} bps a trade, "
    if gained:
        outcome = join(costs, tag("b", listed(gained)), " ended ahead.")
    else:
        outcome = join(f"{costs}no strategy made money." if traded else "No strategy has traded.")
    held = f" Buying and holding returned {_percent(summary.buy_and_hold_log_return or 0)}."
    label = badge("paper profit", "info") if gained else badge("no profit", "warn")
    return finding(label, outcome, held)


def _percent(log_return: float) -> str:
    change = math.expm1(log_return)
    return f"{change:+,.1%}" if abs(change) < 10 else f"{change:+,.0%}"


def _warnings(summary: Summary) -> Iterator[Html]:
    if StreamFlag.FLAT_MARKET in summary.flags:
        yield notice(thin_market(summary), "warn")
    for name, strategy in summary.strategies.items():
        if strategy.error:
            yield notice(failure(name, strategy), "bad")
