"""What a watcher asks first: what is the answer, and what is each strategy doing now?"""

from dashboard.panels import Query, graph, grid, tiles
from dashboard.queries import (
    ANSWER_WORDS,
    COIN,
    CONDITION_WORDS,
    NATS,
    POSITION_WORDS,
    UNKNOWN_PACE,
    choice,
    each,
    gain,
    pace,
    series,
)


def panels():
    yield tiles(
        "Conclusion",
        "A strategy must beat a coin before its pace of learning counts. For the first few "
        "thousand bars there is normally no clear answer.",
        choice("conclusion", "answer", ANSWER_WORDS, ""),
        width=9,
    )
    nobody = 'label_replace(vector(1), "strategy", "nobody", "", "")'
    yield tiles(
        "Beats a coin",
        "The strategy with the most skill, of those whose whole interval against the coin is "
        "above zero. Skill is not profit.",
        Query(f"max by (strategy) ({series('winner')}) or on () {nobody}"),
        width=4,
    ).text_mode("name")
    yield tiles(
        "Best memory",
        "How many bars a model should remember on this market. It is known once auto beats a coin.",
        Query(pace(), "", words=UNKNOWN_PACE),
        width=4,
    ).unit("suffix: bars")
    yield tiles(
        "Health",
        "Of this stream. Anything but live is explained on the daemon's own page.",
        choice("stream_condition", "condition", CONDITION_WORDS, ""),
        width=4,
    )
    yield tiles(
        "Alerts",
        "Firing now, on all streams. Prometheus's Alerts page says which, and what to do.",
        Query('count(ALERTS{alertstate="firing"}) or vector(0)', "", words={0: ("none", "green")}),
        width=3,
    )
    yield grid(
        "Since it went live",
        "Each strategy's forward account, which trades on paper at real quotes and pays fees and "
        "funding. Skill is how much lower its log loss is than a coin's, on live bars only.",
        Query(each("live_position"), "position", words=POSITION_WORDS),
        Query(gain(each("live_net_log_return")), "return", unit="percentunit", decimals=2),
        Query(each("live_advantage"), "skill", unit=NATS, decimals=4),
        Query(each("live_scored_total"), "live bars"),
        width=12,
    )
    yield graph(
        "Forward return",
        "Each forward account after fees and funding, since its strategy went live.",
        Query(gain(each("live_net_log_return"))),
        unit="percentunit",
        width=12,
    ).height(8)
    yield graph(
        "Log loss",
        "The mean over all scored bars; lower is better. Above the dashed line, a strategy "
        "forecasts worse than one that always says 50%.",
        Query(each("log_loss")),
        COIN,
        unit=NATS,
    ).decimals(4)
    yield graph(
        "Turnover",
        "Changes in position, with a flip as two. Costs grow in proportion, so lower is cheaper.",
        Query(each("turnover_per_1000")),
        unit="none",
        axis="per 1,000 bars",
    )
    yield graph(
        "Parameter drift",
        "How far the parameters are from where the warm-up left them. Drift with no gain in log "
        "loss is noise being learned.",
        Query(each("parameter_drift")),
        unit="none",
        axis="Euclidean distance",
    )
