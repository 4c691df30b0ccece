"""What the Grafana dashboard shows. Run this file to write its JSON."""

import json
from collections.abc import Mapping
from pathlib import Path

from grafana_foundation_sdk.builders import dashboard
from grafana_foundation_sdk.cog.encoder import JSONEncoder
from grafana_foundation_sdk.models import dashboard as model

from panels import DATASOURCE, Query, Role, graph, grid, tiles, timeline
from paperpace.status import State
from paperpace_strategies.evaluation.summary import Answer, Flag, Verdict
from paperpace_strategies.evaluation.verdict import HEADLINES
from paperpace_strategies.trading.account import COST_LEVELS_BPS

FILE = Path(__file__).parent / "grafana" / "dashboards" / "paperpace.json"

_STREAM = 'exchange="$exchange", symbol="$symbol", timeframe="$timeframe"'
_EACH_STREAM = "exchange, symbol, timeframe"
_NATS = "suffix: nats"
_COIN = Query("ln(vector(2))", "coin (0.6931)", Role.YARDSTICK)

_VERDICTS = {
    Verdict.BASELINE: ("baseline", "text"),
    Verdict.ADAPTING: ("adapting", "green"),
    Verdict.BETTER_THAN_FIXED: ("better than fixed", "blue"),
    Verdict.CHASING_NOISE: ("chasing noise", "red"),
    Verdict.UNDECIDED: ("undecided", "yellow"),
}
_ANSWERS = {
    answer: (headline, "yellow" if answer is Answer.UNCLEAR else "text")
    for answer, headline in HEADLINES.items()
}
_STATES = {
    State.WARMING_UP: ("warming up", "yellow"),
    State.CATCHING_UP: ("catching up", "blue"),
    State.LIVE: ("live", "green"),
    State.STALLED: ("stalled", "orange"),
    State.FAILED: ("failed", "red"),
}
_WORKING = {0: ("down", "red"), 1: ("up", "green")}
_HOLDS = {0: ("no", "text"), 1: ("yes", "orange")}


def series(metric: str, *matchers: str, stream: str = _STREAM) -> str:
    labels = ", ".join(filter(None, [stream, *matchers]))
    return f"paperpace_{metric}{{{labels}}}".removesuffix("{}")


def each(metric: str, *matchers: str) -> str:
    """One series for each strategy, even if the stream has moved between hosts."""
    return f"max by (strategy) ({series(metric, *matchers)})"


def choice(
    metric: str, label: str, words: Mapping, name: str, *, by: str = "", stream: str = _STREAM
) -> Query:
    """Turn a metric that marks one value of a label into a number, and that into words."""
    terms = " or ".join(
        series(metric, f'{label}="{value}"', stream=stream) + f" * {number}"
        for number, value in enumerate(words, 1)
    )
    return Query(f"max by ({by}) ({terms})", name, words=dict(enumerate(words.values(), 1)))


def answer_panels():
    yield tiles(
        "Is faster learning helping? (From one start; another may differ.)",
        "The stream's conclusion. Each strategy is judged against one frozen fit, which is a "
        "matter of luck. For the first few thousand bars there is normally no clear answer.",
        choice("conclusion", "answer", _ANSWERS, ""),
        width=12,
    )
    beats_coin = each("advantage_low", 'rival="coin"') + " > bool 0"
    yield tiles(
        "Strategies that beat the coin",
        "How many have their whole interval against the coin above zero. Skill is not profit.",
        Query(f"sum({beats_coin})", ""),
        width=4,
    )
    yield tiles(
        "Bars scored",
        "The evidence behind the verdicts, history included.",
        Query(f"max({series('bars_scored_total')})", ""),
        width=4,
    )
    yield tiles(
        "Alerts firing",
        "On all streams. Prometheus's Alerts page says which, and what to do.",
        Query('count(ALERTS{alertstate="firing"}) or vector(0)', "", words={0: ("none", "green")}),
        width=4,
    )
    yield tiles(
        "Verdicts",
        "Adapting: better than its frozen twin and than the coin. Better than fixed: than the "
        "twin only, which pure noise can bring. Chasing noise: worse than the twin. Baseline: it "
        "never updates. The test allows for being looked at every day.",
        choice("verdict", "verdict", _VERDICTS, "{{strategy}}", by="strategy"),
        width=24,
    )
    yield graph(
        "Log loss",
        "The mean over all scored bars; lower is better. Above the dashed line, a strategy "
        "forecasts worse than one that always says 50%.",
        Query(each("log_loss")),
        _COIN,
        unit=_NATS,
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


def _advantage(variable: str, rival: str, rival_name: str):
    own = f'strategy=~"${variable}"', f'rival="{rival}"'
    panel = graph(
        f"${variable} against {rival_name}",
        "How much lower its log loss is, on average so far. It is better once the whole band is "
        "above zero, and worse once it is below. The bands hold jointly, at all times, at 95%.",
        Query(each("advantage", *own)),
        Query(each("advantage_low", *own), "lower bound", Role.LOW),
        Query(each("advantage_high", *own), "upper bound", Role.HIGH),
        Query("vector(0)", "no advantage", Role.YARDSTICK),
        unit=_NATS,
        width=24,
    )
    return panel.repeat(variable).repeat_direction("h").max_per_row(4)


def evidence_panels():
    yield _advantage("updating", "fixed", "its frozen twin")
    yield _advantage("strategy", "coin", "the coin")
    losses, bars = series("log_loss_nats_total"), series("bars_scored_total")
    yield graph(
        "Log loss over the last $window",
        "Recent form, which the overall mean hides; lower is better. It is noisy and has no test "
        "behind it. History counts at the time that it was processed.",
        Query(
            f"sum by (strategy) (increase({losses}[$window]))"
            f" / on () group_left () (sum(increase({bars}[$window])) > 0)"
        ),
        _COIN,
        unit=_NATS,
        width=24,
    ).decimals(4)
    yield grid(
        "Scores and flags",
        "Live log loss counts only forecasts made before their bar ended. Flags compare with the "
        "frozen twin. Overconfident: more often right, but a worse log loss. Gross only: ahead "
        "before costs and behind after. Churning: over 1.25 times the turnover.",
        Query(each("log_loss"), "log loss", unit=_NATS, decimals=4),
        Query(each("live_log_loss"), "live log loss", unit=_NATS, decimals=4),
        Query(each("accuracy_on_moved"), "right on bars that moved", unit="percentunit"),
        Query(each("updates_total"), "updates"),
        *(Query(each("flag", f'flag="{f}"'), f.replace("_", " "), words=_HOLDS) for f in Flag),
    )


def account_panels():
    holding = Query(f"max({series('buy_and_hold_log_return')})", "buy and hold", Role.YARDSTICK)
    for kind, when in ("gross", "before"), ("net", "after"):
        yield graph(
            f"{kind.title()} equity",
            f"The logarithm of the paper account {when} costs: 0 is where it began, 0.69 is "
            "double and -0.69 is half.",
            Query(each(f"{kind}_log_return")),
            holding,
            unit="none",
            axis="log equity",
            width=12,
        )
    yield grid(
        "Cost levels",
        "Log equity at each cost of a trade. An edge is worth having only if it breaks even "
        "above what trading really costs; below zero, it loses even for free.",
        *(
            Query(each("net_log_return_at_bps", f'bps="{bps}"'), f"at {bps} bps", decimals=3)
            for bps in COST_LEVELS_BPS
        ),
        Query(each("break_even_bps"), "breaks even at", unit="suffix: bps", decimals=2),
        Query(each("max_drawdown"), "largest net drawdown", unit="percentunit", decimals=1),
    )


def gate_panels():
    yield graph(
        "Recent loss against the threshold",
        "A gated strategy updates when its moving average of log loss is above the dashed line, "
        "and then cools down.",
        Query(each("gate_ema")),
        Query(each("gate_threshold"), "{{strategy}} threshold", Role.YARDSTICK),
        unit=_NATS,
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


def overview_panels():
    def column(metric: str, name: str, *matchers: str, **style) -> Query:
        return Query(
            f"max by ({_EACH_STREAM}) ({series(metric, *matchers, stream='')})", name, **style
        )

    link = "&".join(
        f"var-{label}=${{__data.fields.{label}:percentencode}}"
        for label in _EACH_STREAM.split(", ")
    )
    yield grid(
        "All streams",
        "Click a symbol to show it above. Each verdict allows for its own stream only, so among "
        "many streams expect a few by chance. On a flat market, over 5% of bars did not move.",
        choice("stream_state", "state", _STATES, "state", by=_EACH_STREAM, stream=""),
        choice("conclusion", "answer", _ANSWERS, "conclusion", by=_EACH_STREAM, stream=""),
        column("bars_scored_total", "bars scored"),
        column("gaps_total", "bars missing"),
        column("revised_bars_total", "bars revised"),
        column("stream_flag", "flat market", 'flag="flat_market"', words=_HOLDS),
        height=8,
    ).override_by_name(
        "symbol",
        [model.DynamicConfigValue("links", [{"title": "Show", "url": f"/d/paperpace?{link}"}])],
    )


def health_panels():
    yield timeline(
        "Stream",
        "Live is current. Stalled: the next bar is overdue. Failed: it needs a restart.",
        choice("stream_state", "state", _STATES, "state"),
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


def _variable(name: str, label: str, selector: str) -> dashboard.QueryVariable:
    return (
        dashboard.QueryVariable(name)
        .datasource(DATASOURCE)
        .query(f"label_values({selector}, {label})")
        .refresh(model.VariableRefresh.ON_TIME_RANGE_CHANGED)
        .sort(model.VariableSort.ALPHABETICAL_ASC)
    )


def variables():
    chosen = []
    for label in _EACH_STREAM.split(", "):
        yield _variable(label, label, series("bars_total", *chosen, stream=""))
        chosen.append(f'{label}="${label}"')
    windows = ["1h", "6h", "1d", "7d", "30d"]
    yield (
        dashboard.IntervalVariable("window")
        .values(",".join(windows))
        .options([model.VariableOption(window == "1d", window, window) for window in windows])
        .current(model.VariableOption(True, "1d", "1d"))
    )
    for name, rival in ("updating", "fixed"), ("strategy", "coin"):  # Panels repeat over these.
        yield (
            _variable(name, "strategy", series("advantage", f'rival="{rival}"'))
            .multi(True)
            .include_all(True)
            .current(model.VariableOption(True, ["All"], ["$__all"]))
            .hide(model.VariableHide.HIDE_VARIABLE)
        )


def render() -> str:
    board = (
        dashboard.Dashboard("paperpace")
        .uid("paperpace")
        .description("Does learning faster help?")
        .readonly()
        .timezone("utc")
        .time("now-6h", "now")
        .refresh("30s")
        .tooltip(model.DashboardCursorSync.CROSSHAIR)
        .variables(list(variables()))
    )
    rows = {
        None: answer_panels(),
        "Evidence": evidence_panels(),
        "Paper accounts": account_panels(),
        "The gate": gate_panels(),
        "Overview": overview_panels(),
        "Feed health": health_panels(),
    }
    for title, panels in rows.items():
        if title:
            board.with_row(dashboard.Row(title))
        for panel in panels:
            board.with_panel(panel)
    built = board.build()
    for number, panel in enumerate(built.panels, 1):
        panel.id_val = number
    return json.dumps(built, cls=JSONEncoder, indent=2) + "\n"


if __name__ == "__main__":
    FILE.write_text(render())
