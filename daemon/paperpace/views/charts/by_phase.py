"""When updating helps: by the market's phase, and by the time since that changed."""

from collections.abc import Iterator, Mapping

import numpy as np

from paperpace.views.charts.digest import Digest, Evidence
from paperpace.views.charts.figures import axis, chart, heat_map, line
from paperpace.views.charts.phases import LOOKBACK, Means
from paperpace.views.html.blocks import grid, note, section
from paperpace.views.html.markup import Html
from paperpace_strategies.features.samples import Floats

_FEWEST_BARS = 30


def by_phase(digest: Digest) -> Iterator[Html]:
    tracks = digest.tracks.items()
    frozen = {name: track.vs_fixed for name, track in tracks if track.vs_fixed}
    coin = {name: track.vs_coin for name, track in tracks if track.vs_coin}
    rivals = {rival: rows for rival, rows in (("frozen", frozen), ("the coin", coin)) if rows}
    if grids := [g for rival, rows in rivals.items() if (g := _maps(digest, rival, rows))]:
        yield section(
            "Phases",
            note(
                "The log loss saved per bar: blue is better than the rival, and red is worse. "
                f"Volatility and trend strength are taken over the {LOOKBACK} bars before each bar "
                "and cut into thirds with hindsight, so this describes the run and proves nothing."
            ),
            *grids,
        )
    if charts := [c for name in digest.conditions if (c := _recovery(digest, name, frozen))]:
        yield section(
            "Recovery",
            note(
                "The log loss saved per bar against frozen, by bars since the market passed from "
                "its lowest third to its highest or back. A climb after the change is the gain "
                "from adapting. Staying below zero long after it is the cost of noise. Whiskers "
                "are two standard errors, as a rough guide."
            ),
            grid(*charts),
        )


def _maps(digest: Digest, rival: str, rows: Mapping[str, Evidence]) -> Html | None:
    """They share one colour scale."""
    values = {
        phase: np.array([_enough(evidence.by_phase[phase]) for evidence in rows.values()])
        for phase in (*digest.conditions, digest.calendar_unit)
    }
    values = {phase: cells for phase, cells in values.items() if not np.isnan(cells).all()}
    reach = max((float(np.nanmax(np.abs(cells))) for cells in values.values()), default=0)
    maps = [
        heat_map(
            f"Against {rival}, by {phase}",
            "",
            cells,
            rows=list(rows),
            columns=digest.groups[phase].names,
            reach=reach,
        )
        for phase, cells in values.items()
    ]
    return grid(*maps, small=True) if maps else None


def _recovery(digest: Digest, condition: str, rows: Mapping[str, Evidence]) -> Html | None:
    ages = digest.groups[f"since {condition}"].names
    lines = []
    for name, evidence in rows.items():
        means, pen = evidence.by_phase[f"since {condition}"], digest.tracks[name].pen
        if (shown := means.bars >= _FEWEST_BARS).any():
            whiskers = {"array": 2 * means.error[shown], "color": pen.colour}
            lines.append(
                line(name, ages, _enough(means), pen, mode="lines+markers", offsetgroup=name)
                | {"error_y": whiskers | {"thickness": 1, "width": 0}}
            )
    if not lines:
        return None
    return chart(
        f"After a change of {condition}",
        "",
        lines,
        scattermode="group",
        scattergap=0.7,
        xaxis=axis("bars since the change", type="category", categoryarray=ages, showgrid=False),
        yaxis=axis("log loss saved per bar", hoverformat="+.4f", rangemode="tozero"),
    )


def _enough(means: Means) -> Floats:
    return np.where(means.bars >= _FEWEST_BARS, means.mean, np.nan)
