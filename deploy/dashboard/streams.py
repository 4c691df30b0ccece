"""All streams side by side, and the health of the feed."""

from grafana_foundation_sdk.models import dashboard as model

from dashboard.panels import Query, graph, grid, timeline
from dashboard.queries import (
    ANSWER_WORDS,
    BY_STREAM,
    CONDITION_WORDS,
    HOLDS,
    NATS,
    PROFIT,
    STREAM_LABELS,
    UNKNOWN_PACE,
    choice,
    gain,
    pace,
    series,
)

_WORKING = {0: ("down", "red"), 1: ("up", "green")}
_SKILL = {0: ("no", "text"), 1: ("yes", "green")}


def overview_panels():
    def best(metric: str, *matchers: str) -> str:
        return f"max by ({BY_STREAM}) ({series(metric, *matchers, stream='')})"

    coin, percent = 'rival="coin"', {"unit": "percentunit", "decimals": 1}
    link = "&".join(f"var-{name}=${{__data.fields.{name}:percentencode}}" for name in STREAM_LABELS)
    yield grid(
        "All streams",
        "Click a symbol to show it above, or a heading to sort. A best figure is that of the "
        "stream's best strategy, and so flatters it. Each test allows for its own stream only, so "
        "among many streams expect a few to pass by chance.",
        choice("stream_condition", "condition", CONDITION_WORDS, "health", BY_STREAM, stream=""),
        choice("conclusion", "answer", ANSWER_WORDS, "conclusion", BY_STREAM, stream=""),
        Query(best("advantage_low", coin) + " > bool 0", "beats a coin", words=_SKILL),
        Query(best("advantage", coin), "best skill", unit=NATS, decimals=4),
        Query(pace(BY_STREAM, stream=""), "best memory", unit="suffix: bars", words=UNKNOWN_PACE),
        Query(gain(best("net_log_return")), "best net return", **percent),
        Query(best("profit_low") + " > bool 0", "a profit", words=PROFIT),
        Query(gain(best("live_net_log_return")), "best forward return", **percent),
        Query(best("bars_scored_total"), "bars scored"),
        Query(best("gaps_total"), "bars missing"),
        Query(best("stream_flag", 'flag="flat_market"'), "thin market", words=HOLDS),
    ).override_by_name(
        "symbol",
        [model.DynamicConfigValue("links", [{"title": "Show", "url": f"/d/paperpace?{link}"}])],
    )


def health_panels():
    yield timeline(
        "Stream",
        "Retrying: requests fail. Late: a bar is overdue, and stalled: long overdue. Failed: it "
        "has stopped, and needs you to mend something.",
        choice("stream_condition", "condition", CONDITION_WORDS, "health"),
        width=12,
    )
    yield timeline(
        "Daemon, journal and broker",
        "Whether every daemon answers, can write its journal, and has its MQTT broker.",
        Query('min(up{job="paperpace"})', "daemon", words=_WORKING),
        Query("min(paperpace_journal_writable)", "journal"),
        Query("min(paperpace_mqtt_connected)", "broker"),
        width=12,
    )
    yield graph(
        "Delay after the close",
        "From the close of the last live bar until its forecasts were out. A few seconds is "
        "normal, as each bar is left to settle.",
        Query(f"max({series('publish_delay_seconds')})", "delay"),
        unit="s",
    ).min(0)
    errors = series("feed_errors_total", stream='exchange="$exchange"')
    yield graph(
        "Failed requests",
        "To this exchange, by kind. They are retried, so a few cost nothing. Blocked usually "
        "means that it refuses this country.",
        Query(f"sum by (kind) (rate({errors}[$__rate_interval])) * 60", "{{kind}}"),
        unit="reqpm",
    ).min(0)
    offset = series("clock_offset_seconds", stream='exchange="$exchange"')
    yield graph(
        "Clock offset",
        "How far the exchange's clock is ahead of the host's. Beyond a second or two, check NTP.",
        Query(f"max by (instance) ({offset})", "{{instance}}"),
        unit="s",
    )
