"""Which of a summary's strategies a view is about, and what each does."""

from collections.abc import Mapping
from typing import Any

from paperpace.views.wording import counted
from paperpace_strategies.evaluation.summary import Answer, Pace, StrategySummary, Summary
from paperpace_strategies.evaluation.verdict import better

_POLICIES = {
    "fixed": "never learns after the warm-up",
    "online": "learns from every bar",
    "gated": "learns only while it forecasts badly",
    "adwin": "starts again when ADWIN sees a change",
    "ddm": "starts again when DDM sees a change",
}


def leader(summary: Summary) -> str | None:
    """The winner, or else the strategy with most skill."""
    skills = {name: own.vs_coin.advantage for name, own in summary.asked.items() if own.vs_coin}
    return summary.winner or max(skills, key=skills.__getitem__, default=None)


def failed(summary: Summary) -> dict[str, StrategySummary]:
    """The strategies that have failed, without the unasked twins that failed with them."""
    found = {name: own for name, own in summary.strategies.items() if own.error}
    twins = {own.twin for own in found.values()}
    return {name: own for name, own in found.items() if own.asked or name not in twins}


def paced(summary: Summary) -> tuple[str, Pace] | None:
    """Of the strategies that measure a pace, the one with most skill, and its pace."""
    asked = summary.asked.items()
    found = [(s.vs_coin.advantage, name, s.pace) for name, s in asked if s.pace and s.vs_coin]
    return max(found)[1:] if found else None


def best_memory(summary: Summary) -> int | None:
    """In bars. Noise has a best memory too, so it counts only with skill that can be believed."""
    if summary.answer is Answer.SUSPECT or not (found := paced(summary)):
        return None
    name, pace = found
    return pace.best_bars if better(summary.strategies[name].vs_coin) else None


def windows(summary: Summary) -> dict[str, int]:
    """How many bars each rolling strategy is fitted on."""
    return {n: own["window"] for n, own in _settings(summary).items() if own["policy"] == "rolling"}


def descriptions(summary: Summary) -> dict[str, str]:
    """A few words on what each does."""
    return {name: _description(own) for name, own in _settings(summary).items()}


def _settings(summary: Summary) -> dict[str, Mapping[str, Any]]:
    return {name: summary.settings["line_up"][name] for name in summary.asked}


def _description(settings: Mapping[str, Any]) -> str:
    model, policy = settings["model"], settings["policy"]
    if (model, policy) == ("auto", "online"):
        return "follows the best of several memories"
    pace = _POLICIES.get(policy, f"learns by the policy {policy}")
    if policy == "rolling":
        every, window = counted(settings["retrain_every"], "bar"), settings["window"]
        pace = f"refits every {every.removeprefix('1 ')} on the last {window:,}"
    return pace if model == "logistic" else f"{model}; {pace}"
