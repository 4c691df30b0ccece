"""The variables, and the order of the rows."""

import json
from itertools import chain
from pathlib import Path

from grafana_foundation_sdk.builders import dashboard
from grafana_foundation_sdk.cog.encoder import JSONEncoder
from grafana_foundation_sdk.models import dashboard as model

from dashboard import evidence, first_screen, money, streams
from dashboard.panels import DATASOURCE
from dashboard.queries import STREAM_LABELS, series

FILE = Path(__file__).parents[1] / "grafana" / "dashboards" / "paperpace.json"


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
    for label in STREAM_LABELS:
        yield _variable(label, label, series("bars_total", *chosen, stream=""))
        chosen.append(f'{label}="${label}"')
    windows = ["1h", "6h", "1d", "7d", "30d"]
    yield (
        dashboard.IntervalVariable("window")
        .values(",".join(windows))
        .options([model.VariableOption(window == "1d", window, window) for window in windows])
        .current(model.VariableOption(True, "1d", "1d"))
    )
    yield (  # Only the strategies that were asked for have a forward position.
        _variable("strategy", "strategy", series("live_position"))
        .multi(True)
        .include_all(True)
        .current(model.VariableOption(True, ["All"], ["$__all"]))
    )


def render() -> str:
    board = (
        dashboard.Dashboard("paperpace")
        .uid("paperpace")
        .description("Does anything beat a coin, how fast should it learn, and does it pay?")
        .readonly()
        .timezone("utc")
        .time("now-7d", "now")
        .refresh("1m")
        .tooltip(model.DashboardCursorSync.CROSSHAIR)
        .variables(list(variables()))
    )
    rows = {
        None: first_screen.panels(),
        "The pace": evidence.pace_panels(),
        "Overview": streams.overview_panels(),
        "Evidence": evidence.evidence_panels(),
        "Money": chain(money.forward_panels(), money.account_panels()),
        "The gate": evidence.gate_panels(),
        "Feed health": streams.health_panels(),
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
