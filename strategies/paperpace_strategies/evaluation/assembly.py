"""Putting the summary together from each strategy's running totals."""

import math
from collections.abc import Mapping
from functools import cache
from importlib.metadata import version
from typing import Any, NamedTuple

import numpy as np

from paperpace_strategies.evaluation import verdict
from paperpace_strategies.evaluation.conclusion import sentences
from paperpace_strategies.evaluation.evidence import advantage, profit, sharpe
from paperpace_strategies.evaluation.scores import mean
from paperpace_strategies.evaluation.summary import (
    Flag,
    Learning,
    LiveScore,
    Performance,
    Progress,
    StrategySummary,
    Summary,
)
from paperpace_strategies.plan.line_up import LineUp
from paperpace_strategies.plan.plan import Plan
from paperpace_strategies.trading.account import COST_LEVELS_BPS, at_levels
from paperpace_strategies.trading.rules import BPS, Rule

_version = cache(version)


class Totals(NamedTuple):
    """All that a summary needs of one strategy. It can be sent to another process."""

    learning: Learning
    scores: np.void
    account: np.void


def recorded_settings(plan: Plan, line_up: LineUp | None = None) -> dict[str, Any]:
    """The tables as they were given, and how each strategy of the line-up comes out of them."""
    resolved = {
        name: {"model": strategy.recipe.model, "policy": strategy.recipe.policy}
        | strategy.recipe.warm_up
        | (strategy.recipe.updates or {})
        for name, strategy in (plan.line_up() if line_up is None else line_up).items()
    }
    return {"version": _version("paperpace"), **plan.tables(), "line_up": resolved}


def summarise(
    settings: dict[str, Any], line_up: LineUp, progress: Progress, totals: Mapping[str, Totals]
) -> Summary:
    """`settings` are the plan's `recorded_settings`."""
    performances = {
        name: _performance(totals[name], strategy.rule, line_up, progress.period)
        for name, strategy in line_up.items()
    }
    strategies = {}
    for name, own in performances.items():
        strategy, twin = line_up[name], line_up[name].twin
        flags = (
            verdict.flags(own, performances[twin])
            if twin and line_up[twin].rule == strategy.rule
            else ()
        )
        strategies[name] = StrategySummary(
            **vars(own),
            **vars(totals[name].learning),
            asked=strategy.asked,
            rule=strategy.rule.name,
            twin=twin,
            against=strategy.against,
            verdict=verdict.verdict(own, updates=twin is not None),
            flags=(*flags, Flag.RUINED) if totals[name].account["ruined"] else flags,
        )
    summary = Summary(
        **vars(progress),
        cost_bps=settings["experiment"]["cost_bps"],
        flags=verdict.stream_flags(progress, strategies),
        winner=verdict.winner(strategies),
        answer=verdict.answer(strategies, {name: s.is_per_bar for name, s in line_up.items()}),
        conclusion="",
        strategies=strategies,
        settings=settings,
    )
    return summary.model_copy(update={"conclusion": str(sentences(summary))})


def live_score(scores: np.void, alpha: float) -> LiveScore:
    return LiveScore(
        scored=int(scores["live"]["count"]),
        log_loss=mean(scores["live"], "log_loss"),
        vs_coin=advantage(scores["live_vs_coin"], alpha),
    )


def _performance(totals: Totals, rule: Rule, line_up: LineUp, period: int) -> Performance:
    _, scores, account = totals
    every, moved, alpha = scores["all"], scores["moved"], line_up.alpha
    scored, turnover, trades = int(every["count"]), int(account["turnover"]), int(account["trades"])
    net, squares = float(account["net"]), float(account["squares"])
    at_bps = dict(zip(COST_LEVELS_BPS, at_levels(account).tolist(), strict=True))
    probability = float(scores["standing"]["probability"])
    elapsed = int(account["last_time"] - account["first_time"]) + period
    return Performance(
        scored=scored,
        log_loss=mean(every, "log_loss"),
        brier=mean(every, "brier"),
        accuracy=mean(every, "correct"),
        moved=int(moved["count"]),
        log_loss_on_moved=mean(moved, "log_loss"),
        accuracy_on_moved=mean(moved, "correct"),
        turnover=turnover,
        flips=int(account["flips"]),
        turnover_per_1000=1000 * turnover / scored if scored else None,
        gross_log_return=at_bps[0],
        net_log_return=net,
        cost=turnover * rule.cost_bps / BPS,
        break_even_bps=BPS * at_bps[0] / turnover if turnover else None,
        max_drawdown=-math.expm1(-account["drawdown"]),
        net_log_return_at_bps=at_bps,
        profit=profit(net, squares, len(line_up)) if scored else None,
        sharpe=sharpe(net, squares, scored, elapsed),
        trades=trades,
        win_rate=int(account["wins"]) / trades if trades else None,
        probability=None if math.isnan(probability) else probability,
        position=int(account["wanted"]),
        vs_coin=advantage(scores["vs_coin"], alpha),
        vs_fixed=advantage(scores["vs_fixed"], alpha),
        vs_rival=advantage(scores["vs_rival"], alpha),
    )
