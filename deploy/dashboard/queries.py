"""PromQL for the chosen stream, and the words that stand for its numbers."""

from collections.abc import Mapping

from dashboard.panels import Query, Role
from paperpace.views.health import LABELS
from paperpace.views.wording import POSITIONS, VERDICTS
from paperpace_strategies.evaluation.summary import Answer
from paperpace_strategies.evaluation.verdict import HEADLINES

STREAM_LABELS = ("exchange", "symbol", "timeframe")
BY_STREAM = ", ".join(STREAM_LABELS)
NATS = "suffix: nats"
COIN = Query("ln(vector(2))", "coin (0.6931)", Role.YARDSTICK)

_CHOSEN = ", ".join(f'{label}="${label}"' for label in STREAM_LABELS)
_TONES = {"good": "green", "info": "blue", "warn": "orange", "bad": "red"}
_ANSWER_COLOURS = {Answer.SUSPECT: "red", Answer.UNCLEAR: "yellow"}

ANSWER_WORDS = {a: (text, _ANSWER_COLOURS.get(a, "text")) for a, text in HEADLINES.items()}
CONDITION_WORDS = {c: (label.text, _TONES[label.tone]) for c, label in LABELS.items()}
VERDICT_WORDS = {v: (label.text, _TONES.get(label.tone, "text")) for v, label in VERDICTS.items()}
POSITION_WORDS = {position: (text, "text") for position, text in POSITIONS.items()}
HOLDS = {0: ("no", "text"), 1: ("yes", "orange")}
PROFIT = {0: ("not shown", "text"), 1: ("yes", "green")}
UNKNOWN_PACE = {0: ("not known", "text")}


def series(metric: str, *matchers: str, stream: str = _CHOSEN) -> str:
    labels = ", ".join(filter(None, [stream, *matchers]))
    return f"paperpace_{metric}{{{labels}}}".removesuffix("{}")


def each(metric: str, *matchers: str, by: str = "strategy") -> str:
    """One series for each strategy that was asked for, even if the stream has changed hosts."""
    asked = 'strategy=~"$strategy"'
    return f"max by ({by}) ({series(metric, asked, *matchers)})"


def gain(log_return: str) -> str:
    return f"exp({log_return}) - 1"


def choice(metric: str, label: str, words: Mapping, name: str, by: str = "", **where) -> Query:
    """Turn a metric that marks one value of a label into a number, and that into words."""
    terms = " or ".join(
        series(metric, f'{label}="{value}"', **where) + f" * {number}"
        for number, value in enumerate(words, 1)
    )
    return Query(f"max by ({by}) ({terms})", name, words=dict(enumerate(words.values(), 1)))


def pace(by: str = "", **where) -> str:
    """The best memory counts only with skill that can be believed. Otherwise this is 0."""
    beats_coin = series("advantage_low", 'rival="coin"', **where) + " > bool 0"
    believed = series("stream_flag", 'flag="too_good"', **where) + " == bool 0"
    best = f"{series('pace_best_bars', **where)} * ignoring (rival) ({beats_coin})"
    return f"max by ({by}) ({best}) * max by ({by}) ({believed})"
