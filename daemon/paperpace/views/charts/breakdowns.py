"""Results by something other than time: by forecast and by the market's phase."""

import numpy as np

from paperpace.views.charts.digest import FORECAST_STEP, Digest
from paperpace.views.charts.figure import Axis, Figure, Line, chart
from paperpace.views.charts.palette import REFERENCE
from paperpace.views.charts.phases import LOOKBACK
from paperpace.views.html.blocks import grid, note
from paperpace.views.html.heat_map import heat_map
from paperpace.views.html.markup import Html, join

_FEWEST_IN_A_PHASE = 30
_FEWEST_TO_CALIBRATE = 200


def calibration(digest: Digest) -> Html | None:
    curves = digest.curves.items()
    rose = {name: each.rises_by_forecast.means(_FEWEST_TO_CALIBRATE) for name, each in curves}
    known = np.flatnonzero(np.isfinite([*rose.values()]).any(axis=0))
    lines = [Line(name, shares[known], digest.styles[name]) for name, shares in rose.items()]
    said = known * FORECAST_STEP
    return chart(
        "Calibration",
        "How often a bar rose after each forecast, to the nearest 2% and leaving out flat bars. A "
        "line flatter than the honest one is too sure of itself, and a level one knows nothing.",
        Figure(
            Axis("forecast chance of a rise", digits=2, percent=True, name="Forecasts of"),
            Axis("bars that rose", digits=3, percent=True),
            said,
            [*lines, Line("honest", said, REFERENCE, reference=True)],
            opening_point=len(said) // 2,
        ),
    )


def by_phase(digest: Digest) -> Html | None:
    """The maps share one scale of colour."""
    curves = digest.curves.values()
    skills = {
        phase: np.transpose([each.skill_by[phase].means(_FEWEST_IN_A_PHASE) for each in curves])
        for phase in digest.phases
    }
    skills = {phase: cells for phase, cells in skills.items() if np.isfinite(cells).any()}
    if not skills:
        return note(f"No phase has the {_FEWEST_IN_A_PHASE} bars that it takes yet.")
    reach = max(float(np.nanmax(np.abs(cells))) for cells in skills.values())
    calendar, *conditions = (
        heat_map(
            f"Skill by {phase}",
            "",
            cells,
            rows=digest.phases[phase].names,
            columns=list(digest.curves),
            reach=reach,
        )
        for phase, cells in skills.items()
    )
    key = (
        "Blue is better than a coin, and red is worse. Volatility and trend strength are taken "
        f"over the {LOOKBACK} bars before each bar and cut into thirds with hindsight. No cell has "
        "a margin, so this describes the run and proves nothing."
    )
    return join(note(key), grid(calendar, grid(*conditions)))
