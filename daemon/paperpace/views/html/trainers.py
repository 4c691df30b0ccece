"""The comparison of the perceptron's trainers as one HTML file."""

import numpy as np

from paperpace.research.trainers import CURVE, ENTRANTS, LEFT_RUNNING, Comparison, Draw, T
from paperpace.views.charts.figures import Json, axis, chart, level, line
from paperpace.views.charts.palette import MUTED, RULER, pens
from paperpace.views.html import blocks
from paperpace.views.html.document import document
from paperpace.views.html.markup import Html
from paperpace.views.terminal.trainers import HEADINGS, TITLE, cells, key

_PENS = pens([*ENTRANTS, LEFT_RUNNING])
_DECADES: Json = {"type": "log", "dtick": 1}


def trainers_report(comparison: Comparison, shown: Draw) -> str:
    rows = [(name, *cells(s, comparison.draws)) for name, s in comparison.trainers.items()]
    loss = _by_epoch(
        shown,
        "loss",
        "Training loss",
        "Below the noise floor, a network is fitting the noise.",
        level(shown.floor, "noise floor"),
    )
    mu = _by_epoch(shown, "mu", "μ", "A small μ gives Gauss-Newton steps, a large one descent.")
    norm = _by_epoch(shown, "gradient_norm", "Gradient norm", "‖Jᵀe‖ / N.")
    return document(
        "Trainers",
        blocks.headline(TITLE, "Epochs to the noise floor"),
        blocks.section("All draws", blocks.table(HEADINGS, rows), blocks.note(key(comparison))),
        blocks.section("One typical draw", blocks.grid(loss, mu, norm, _fit(shown))),
    )


def _by_epoch(draw: Draw, field: str, title: str, how_to_read: str, *shapes: Json) -> Html:
    histories = {name: getattr(run.history, field) for name, run in draw.runs.items()}
    lines = [
        line(name, np.arange(1, len(values)), values[1:], _PENS[name])
        for name, values in reversed(histories.items())  # The long LM run lies under the short.
        if values is not None
    ]
    xaxis, yaxis = axis("epoch", **_DECADES), axis("", **_DECADES, exponentformat="power")
    return chart(title, how_to_read, lines, xaxis=xaxis, yaxis=yaxis, shapes=shapes)


def _fit(draw: Draw) -> Html:
    points = line("samples", T, draw.targets, RULER, mode="markers", marker={"color": MUTED})
    fits = [line(name, T, run.fitted, _PENS[name]) for name, run in reversed(draw.runs.items())]
    traces = [points, line("true curve", T, CURVE, RULER), *fits]
    return chart("Fit", "Left running, LM bends to the noise.", traces, xaxis=axis("t"))
