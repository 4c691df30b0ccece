"""The evidence behind the answer: the pace, each comparison, and the gate."""

from dashboard.panels import Query, Role, graph, grid, tiles
from dashboard.queries import COIN, HOLDS, NATS, VERDICT_WORDS, choice, each, series
from paperpace_strategies.evaluation.summary import Flag
from paperpace_strategies.models.auto import MEMORIES

_READINGS = {1: ("better", "green"), 0: ("cannot tell", "text"), -1: ("worse", "red")}


def pace_panels():
    yield (
        tiles(
            "Skill by memory",
            "How much lower the log loss of each of auto's memories is than a coin's. The highest "
            "is the pace of this market, and one below zero loses to the coin.",
            *(
                Query(each("pace_advantage", f'memory="{bars}"', by=""), f"{bars:,} bars")
                for bars in MEMORIES
            ),
            width=24,
        )
        .unit(NATS)
        .decimals(4)
    )


def evidence_panels():
    coin = 'rival="coin"'
    yield (
        graph(
            "$strategy against a coin",
            "How much lower its log loss is, on average so far. It is better once the whole band "
            "is above zero, and worse once below. The bands hold jointly, at all times, at 95%.",
            Query(each("advantage", coin)),
            Query(each("advantage_low", coin), "lower bound", Role.LOW),
            Query(each("advantage_high", coin), "upper bound", Role.HIGH),
            Query("vector(0)", "no advantage", Role.YARDSTICK),
            unit=NATS,
            width=24,
        )
        .repeat("strategy")
        .repeat_direction("h")
        .max_per_row(6)
    )

    mean, low, high = (
        each(f"advantage{end}", by="strategy, rival") for end in ("", "_low", "_high")
    )
    yield grid(
        "Every comparison",
        "The rival is a coin, the strategy's own model frozen after the warm-up (fixed), or the "
        "strategy that its `against` names (rival). One frozen fit is a matter of luck, so "
        "another start may compare otherwise.",
        Query(f"({low} > bool 0) - ({high} < bool 0)", "it is", words=_READINGS),
        Query(mean, "advantage", unit=NATS, decimals=4),
        Query(low, "at least", unit=NATS, decimals=4),
        Query(high, "at most", unit=NATS, decimals=4),
        height=12,
    )
    losses, bars = (
        series("log_loss_nats_total", 'strategy=~"$strategy"'),
        series("bars_scored_total"),
    )
    yield graph(
        "Log loss over the last $window",
        "Recent form, which the overall mean hides; lower is better. It is noisy and has no test "
        "behind it. History counts at the time that it was processed.",
        Query(
            f"sum by (strategy) (increase({losses}[$window]))"
            f" / on () group_left () (sum(increase({bars}[$window])) > 0)"
        ),
        COIN,
        unit=NATS,
        width=24,
    ).decimals(4)
    verdicts = choice("verdict", "verdict", VERDICT_WORDS, "", by="strategy")
    yield grid(
        "Scores and flags",
        "Live log loss counts only forecasts made before their bar ended. Flags compare with the "
        "frozen twin. Overconfident: more often right, but a worse log loss. Gross only: ahead "
        "before costs and behind after. Churning: over 1.25 times the turnover. Ruined: its "
        "account lost everything.",
        Query(f"{verdicts.expression} and {each('log_loss')}", "verdict", words=verdicts.words),
        Query(each("log_loss"), "log loss", unit=NATS, decimals=4),
        Query(each("live_log_loss"), "live log loss", unit=NATS, decimals=4),
        Query(each("accuracy_on_moved"), "right on bars that moved", unit="percentunit"),
        Query(each("updates_total"), "updates"),
        *(Query(each("flag", f'flag="{f}"'), f.replace("_", " "), words=HOLDS) for f in Flag),
    )


def gate_panels():
    yield graph(
        "Recent loss against the threshold",
        "A gated strategy updates when its moving average of log loss is above the dashed line, "
        "and then cools down.",
        Query(each("gate_ema")),
        Query(each("gate_threshold"), "{{strategy}} threshold", Role.YARDSTICK),
        unit=NATS,
        width=12,
    )
    yield graph(
        "Gate openings",
        "Each step up is one update. While the line is flat the model is frozen.",
        Query(each("gate_events_total")),
        unit="none",
        axis="openings",
        width=12,
    ).decimals(0)
