"""From running totals to the summary."""

import math
from collections.abc import Mapping

import numpy as np

from paperpace_strategies.evaluation import verdict
from paperpace_strategies.evaluation.evidence import interval
from paperpace_strategies.evaluation.scorecard import Scorecard
from paperpace_strategies.evaluation.scores import mean
from paperpace_strategies.evaluation.summary import (
    Interval,
    Learning,
    Performance,
    Progress,
    StrategySummary,
    Summary,
)
from paperpace_strategies.plan.line_up import LineUp
from paperpace_strategies.trading.account import BPS, COST_LEVELS_BPS, position_for


def summarise(
    line_up: LineUp,
    progress: Progress,
    learnings: Mapping[str, Learning],
    scorecards: Mapping[str, Scorecard],
) -> Summary:
    performances = {name: _performance(scorecards[name], line_up.alpha) for name in line_up}
    strategies = {}
    for name, own in performances.items():
        twin = line_up[name].twin
        strategies[name] = StrategySummary(
            **vars(own),
            **vars(learnings[name]),
            twin=twin,
            verdict=verdict.verdict(own, updates=twin is not None),
            flags=verdict.flags(own, performances[twin]) if twin else (),
        )
    answer = verdict.answer(strategies)
    return Summary(
        **vars(progress),
        cost_bps=next(iter(scorecards.values())).rule.cost_bps,
        flags=verdict.stream_flags(progress),
        answer=answer,
        conclusion=verdict.conclusion(answer, strategies),
        strategies=strategies,
    )


def _performance(scorecard: Scorecard, alpha: float) -> Performance:
    totals, rule = scorecard.totals, scorecard.rule
    scores, moved, account = totals["all"], totals["moved"], totals["account"]
    scored, turnover = int(scores["count"]), int(account["turnover"])
    at_bps = dict(zip(COST_LEVELS_BPS, account["at_levels"].tolist(), strict=True))
    probability = None if math.isnan(totals["probability"]) else float(totals["probability"])
    return Performance(
        scored=scored,
        log_loss=mean(scores, "log_loss"),
        brier=mean(scores, "brier"),
        accuracy=mean(scores, "correct"),
        moved=int(moved["count"]),
        accuracy_on_moved=mean(moved, "correct"),
        turnover=turnover,
        flips=int(account["flips"]),
        turnover_per_1000=1000 * turnover / scored if scored else None,
        gross_log_return=at_bps[0],
        net_log_return=float(account["net"]),
        cost=turnover * rule.cost_bps / BPS,
        break_even_bps=BPS * at_bps[0] / turnover if turnover else None,
        max_drawdown=-math.expm1(-account["drawdown"]),
        net_log_return_at_bps=at_bps,
        probability=probability,
        position=0 if probability is None else position_for(probability, rule),
        vs_coin=_interval(totals["vs_coin"], alpha),
        vs_fixed=_interval(totals["vs_fixed"], alpha),
    )


def _interval(evidence: np.void, alpha: float) -> Interval | None:
    if not evidence["count"]:
        return None
    advantage, low, high = map(float, interval(evidence, alpha))
    return Interval(advantage=advantage, low=low, high=high)
