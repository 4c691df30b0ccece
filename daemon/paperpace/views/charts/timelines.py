"""Results over time: the evidence, how each strategy behaves, and its account."""

import math
from collections.abc import Iterator, Mapping, Sequence

import numpy as np

from paperpace.views.charts.digest import Curve, Digest, Evidence
from paperpace.views.charts.figures import Json, axis, chart, line
from paperpace.views.charts.palette import INK, MUTED, RULER, Pen
from paperpace.views.html.blocks import format_minute, grid, note, section
from paperpace.views.html.conclusion import verdict_badge
from paperpace.views.html.markup import Html, join
from paperpace_strategies.evaluation.scores import COIN_LOSS
from paperpace_strategies.evaluation.summary import Summary
from paperpace_strategies.trading.account import COST_LEVELS_BPS

_SAID = "%{fullData.name} said %{x:.1%}, and %{y:.1%} rose<extra></extra>"
_JITTERY_POINTS = 400
_LARGEST_LOG = 600  # Beyond this, equity itself does not fit in a float.


def evidence(digest: Digest, summary: Summary) -> Iterator[Html]:
    tracks, strategies = digest.tracks.items(), summary.strategies
    if frozen := [
        _band(
            digest,
            join(f"{n} vs {strategies[n].twin} ", verdict_badge(strategies[n].verdict)),
            t.vs_fixed,
            t.pen,
        )
        for n, t in tracks
        if t.vs_fixed
    ]:
        yield section(
            "Does updating help?",
            note(
                "The line adds up the log loss saved against the same model left frozen, so it "
                "climbs while updating helps. Only a band wholly above or below zero is a verdict. "
                "The bands hold however often you look. Each chart has its own scale."
            ),
            grid(*frozen, small=True),
        )
    if coin := [_band(digest, f"{n} vs coin", t.vs_coin, t.pen) for n, t in tracks if t.vs_coin]:
        yield section(
            "Does anything beat a coin?",
            note(
                "The same, against always saying 50%, over the bars that moved. A band wholly "
                "above zero shows skill so far; one below it is worse than knowing nothing."
            ),
            grid(*coin, small=True),
        )


def conduct(digest: Digest) -> Html:
    tracks = digest.tracks.items()
    coin = line("coin", digest.buy_and_hold.x[[0, -1]], [COIN_LOSS] * 2, RULER, hoverinfo="skip")
    return section(
        "How they behave",
        note(
            "Click a name to single it out. With a mouse, drag to zoom and double-click to reset."
        ),
        grid(
            _timeline(
                digest,
                "Rolling log loss",
                f"The mean over the last {digest.window:,} bars. Lower is better, and anything "
                "above the dotted line is doing worse than a coin.",
                [*(line(n, *t.rolling_loss, t.pen) for n, t in tracks), coin | {"legendgroup": ""}],
                axis("log loss", hoverformat=".4f"),
            ),
            _calibration(digest),
            _timeline(
                digest,
                "Drift",
                "How far the parameters are from where the warm-up left them. A step that lasts "
                "suggests a changed market, and constant jitter suggests noise.",
                [_jittery(n, t.drift, t.pen) for n, t in tracks if t.drift.y.any()],
                axis("distance from the start", hoverformat=".3f", rangemode="tozero"),
            ),
            _timeline(
                digest,
                "Turnover",
                "Changes of position so far; a flip from long to short counts two. The steeper the "
                "line, the more goes on costs.",
                [line(n, *t.turnover, t.pen) for n, t in tracks],
                axis("turnover", hoverformat=",", rangemode="tozero", exponentformat="SI"),
            ),
        ),
    )


def money(digest: Digest, summary: Summary) -> Html:
    tracks = digest.tracks.items()
    return section(
        "Would it have paid?",
        grid(
            _equity(
                digest,
                "Equity before costs",
                "What 1 would have become if trading were free, on a log scale.",
                {name: track.gross for name, track in tracks},
            ),
            _equity(
                digest,
                "Equity after costs",
                f"The same at {summary.cost_bps:g} bps a trade. A straight slide is costs at work.",
                {name: track.net for name, track in tracks},
            ),
        ),
        _cost_levels(digest, summary),
    )


def _band(digest: Digest, title: str, evidence: Evidence, pen: Pen) -> Html:
    edge = {"x": evidence.time, "mode": "lines", "line": {"width": 0, "color": pen.colour}}
    traces = [
        edge | {"name": "at least", "y": evidence.low},
        edge
        | {
            "name": "at most",
            "y": evidence.high,
            "fill": "tonexty",
            "fillcolor": f"{pen.colour}33",
        },
        line("saved", evidence.time, evidence.total, Pen(pen.colour), legendgroup=""),
    ]
    y = axis("log loss saved", hoverformat="+,.1f", zerolinecolor=INK, rangemode="tozero")
    return _timeline(digest, title, "", traces, y)


def _jittery(name: str, curve: Curve, pen: Pen) -> Json:
    """Sparse and fine, or it would paint over the other lines."""
    trace = line(name, *curve, pen, _JITTERY_POINTS)
    trace["line"]["width"] = 1
    return trace


def _equity(digest: Digest, title: str, how_to_read: str, logs: Mapping[str, Curve]) -> Html:
    curves = {**logs, "buy and hold": digest.buy_and_hold}
    pens = {name: track.pen for name, track in digest.tracks.items()}
    if max(np.abs(curve.y).max() for curve in curves.values()) < _LARGEST_LOG:
        curves = {name: Curve(curve.x, np.exp(curve.y)) for name, curve in curves.items()}
        y = axis("equity", type="log", hoverformat=".4~g", tickformat=",~g")
    else:
        curves = {name: Curve(curve.x, curve.y / math.log(10)) for name, curve in curves.items()}
        y = axis("equity, as a power of ten", hoverformat="+,.2f")
    lines = [line(name, *curve, pens.get(name, RULER)) for name, curve in curves.items()]
    lines[-1]["line"]["width"] = 1
    return _timeline(digest, title, how_to_read, lines, y)


def _cost_levels(digest: Digest, summary: Summary) -> Html:
    returns = {name: summary.strategies[name].net_log_return_at_bps for name in digest.tracks}
    lines = [
        line(name, COST_LEVELS_BPS, [*returns[name].values()], track.pen, mode="lines+markers")
        for name, track in digest.tracks.items()
    ]
    held = [summary.buy_and_hold_log_return or 0] * len(COST_LEVELS_BPS)
    return chart(
        "Cost levels",
        "The final log return of the same trades at four costs. A line crosses zero at its "
        "break-even; if it starts below zero, it loses even for free.",
        [*lines, line("buy and hold", COST_LEVELS_BPS, held, RULER)],
        xaxis=axis("cost of a trade", tickvals=COST_LEVELS_BPS, ticksuffix=" bps", zeroline=False),
        yaxis=axis("log return", hoverformat="+,.3f", rangemode="tozero"),
    )


def _calibration(digest: Digest) -> Html:
    lines = [
        line(name, *track.calibration, track.pen, mode="lines+markers", hovertemplate=_SAID)
        for name, track in digest.tracks.items()
    ]
    ends = [pick(pick(trace["x"]) for trace in lines) for pick in (min, max)]
    return chart(
        "Calibration",
        "Forecasts in groups of equal size, against how often the bar then rose. Honest ones "
        "follow the dotted line. A flatter line is too sure of itself, and a level one knows "
        "nothing.",
        [line("perfect", ends, ends, RULER, hoverinfo="skip", legendgroup=""), *lines],
        hovermode="closest",
        xaxis=axis("forecast chance of a rise", tickformat=".1~%"),
        yaxis=axis("bars that rose", tickformat=".1~%"),
    )


def _timeline(
    digest: Digest, title: str, how_to_read: str, traces: Sequence[Json], y: Json
) -> Html:
    if not traces:
        return Html()
    # Thinned lines have their points at different times, which hovering would spell out for each.
    traces = [t if "hoverinfo" in t else t | {"hovertemplate": "%{y}"} for t in traces]
    x = {"type": "date", "tickangle": 0}
    marks = _live_mark(digest)
    margin = {"t": 18 if marks else 8}
    return chart(title, how_to_read, traces, xaxis=x, yaxis=y, shapes=marks, margin=margin)


def _live_mark(digest: Digest) -> list[Json]:
    if digest.live_from is None:
        return []
    when = format_minute(digest.live_from)
    first, last = digest.buy_and_hold.x[[0, -1]]
    side = "right" if digest.live_from - first > last - digest.live_from else "left"
    label = {"text": "live from here", "textangle": 0, "textposition": "end"}
    return [
        {
            "type": "line",
            "yref": "paper",
            **{"x0": when, "x1": when, "y0": 0, "y1": 1},
            "line": {"color": MUTED, "dash": "dash", "width": 1},
            "label": label | {"xanchor": side, "yanchor": "bottom"},
        }
    ]
