"""The comparison of the perceptron's trainers as one HTML file."""

import math

import numpy as np

from paperpace.research.trainers import CURVE, ENTRANTS, LEFT_RUNNING, Comparison, Draw, T
from paperpace.views.charts.figure import Axis, Figure, Guide, Line, chart
from paperpace.views.charts.palette import REFERENCE, line_styles
from paperpace.views.html import blocks
from paperpace.views.html.document import document
from paperpace.views.html.markup import Html
from paperpace.views.terminal.trainers import HEADINGS, TITLE, cells, key

_STYLES = line_styles([*ENTRANTS, LEFT_RUNNING])
_STYLES[LEFT_RUNNING] = _STYLES[LEFT_RUNNING]._replace(stroke="wide")  # It lies under LM's line.


def trainers_report(comparison: Comparison, shown: Draw) -> str:
    rows = [(name, *cells(s, comparison.draws)) for name, s in comparison.trainers.items()]
    charts = blocks.grid(
        _by_epoch(
            shown,
            "loss",
            "Training loss",
            "Below the noise floor, a network is fitting the noise.",
            "mean squared error",
            Guide(math.log(shown.floor), "noise floor"),
        ),
        _by_epoch(
            shown, "mu", "μ", "A small μ gives Gauss-Newton steps, a large one descent.", "μ"
        ),
        _by_epoch(shown, "gradient_norm", "Gradient norm", "It is zero at a minimum.", "‖Jᵀe‖ / N"),
        _fit(shown),
    )
    return document(
        "Trainers",
        blocks.headline(TITLE, "Epochs to the noise floor"),
        blocks.section("All draws", blocks.table(HEADINGS, rows), blocks.note(key(comparison))),
        blocks.section("One typical draw", charts),
    )


def _by_epoch(
    draw: Draw, field: str, title: str, how_to_read: str, y_title: str, *levels: Guide
) -> Html | None:
    histories = {name: getattr(run.history, field) for name, run in reversed(draw.runs.items())}
    logs = {name: np.log(values[1:]) for name, values in histories.items() if values is not None}
    lines = [Line(name, values, _STYLES[name]) for name, values in logs.items()]
    epochs = np.log(np.arange(max(map(len, logs.values()))) + 1)
    x, y = Axis("epoch", 5, log=True, name="Epoch"), Axis(y_title, 3, log=True)
    return chart(title, how_to_read, Figure(x, y, epochs, lines, levels, opening_point=0))


def _fit(draw: Draw) -> Html | None:
    lines = [
        Line("samples", draw.targets, REFERENCE._replace(stroke="points"), reference=True),
        Line("true curve", CURVE, REFERENCE, reference=True),
        *(Line(name, run.fitted, _STYLES[name]) for name, run in reversed(draw.runs.items())),
    ]
    figure = Figure(Axis("t", 2, name="t ="), Axis("y", 3), T, lines)
    return chart("Fit", "Left running, LM bends to the noise.", figure)
