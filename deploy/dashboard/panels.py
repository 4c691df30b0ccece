"""The kinds of panel on the dashboard: how each looks, whatever it shows."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from enum import Enum, auto
from string import ascii_uppercase

from grafana_foundation_sdk.builders import (
    common,
    dashboard,
    prometheus,
    stat,
    statetimeline,
    table,
    timeseries,
)
from grafana_foundation_sdk.models import common as look
from grafana_foundation_sdk.models import dashboard as model
from grafana_foundation_sdk.models.prometheus import PromQueryFormat

DATASOURCE = model.DataSourceRef(type_val="prometheus", uid="prometheus")
_COLOURS = {
    "fixed": "#8e9aa6",
    "online": "#e8710a",
    "rolling": "#5c9fff",
    "gated": "#0f9d76",
    "auto": "#ea74c8",
}

Words = Mapping[int, tuple[str, str]]
"""The text and the colour that stand for each value."""


class Role(Enum):
    LINE = auto()
    YARDSTICK = auto()
    LOW = auto()
    HIGH = auto()


@dataclass(frozen=True)
class Query:
    """A series, or a table's column. Its unit, if it has one, overrides the panel's."""

    expression: str
    name: str = "{{strategy}}"
    role: Role = Role.LINE
    unit: str | None = None
    decimals: int | None = None
    words: Words = field(default_factory=dict)


def graph(
    title: str, description: str, *queries: Query, unit: str, axis: str = "", width: int = 8
) -> timeseries.Panel:
    panel = (
        _panel(timeseries.Panel(), title, description, queries, unit, width, height=9)
        .axis_label(axis)
        .color_scheme(dashboard.FieldColor().mode(model.FieldColorModeId.PALETTE_CLASSIC_BY_NAME))
        .line_width(2)
        .line_interpolation(look.LineInterpolation.STEP_AFTER)
        .show_points(look.VisibilityMode.NEVER)
        .legend(common.VizLegendOptions().show_legend(True))
        .tooltip(common.VizTooltipOptions().mode(look.TooltipDisplayMode.MULTI))
    )
    for strategy, colour in _COLOURS.items():
        panel.override_by_name(strategy, _properties(_colour(colour)))
    for letter, query in zip(ascii_uppercase, queries, strict=False):
        if style := _style(query.role, queries):
            panel.override_by_query(letter, _properties(style))
    return panel


def tiles(title: str, description: str, *queries: Query, width: int) -> stat.Panel:
    """The present value of each series, in words or as a count. An empty name is not shown."""
    modes = look.BigValueTextMode
    return (
        _panel(stat.Panel(), title, description, queries, "none", width, height=4)
        .color_scheme(dashboard.FieldColor().mode(model.FieldColorModeId.FIXED).fixed_color("text"))
        .color_mode(look.BigValueColorMode.VALUE)
        .graph_mode(look.BigValueGraphMode.NONE)
        .text_mode(modes.VALUE_AND_NAME if queries[0].name else modes.VALUE)
        .reduce_options(common.ReduceDataOptions().calcs(["lastNotNull"]))
        .mappings(_mappings(queries[0].words))
    )


def timeline(title: str, description: str, *queries: Query, width: int) -> statetimeline.Panel:
    # In its default colour mode, a timeline shows thresholds and ignores the words.
    return (
        _panel(statetimeline.Panel(), title, description, queries, "none", width, height=6)
        .color_scheme(dashboard.FieldColor().mode(model.FieldColorModeId.FIXED).fixed_color("text"))
        .legend(common.VizLegendOptions().show_legend(False))
        .mappings(_mappings(queries[0].words))
    )


def grid(
    title: str, description: str, *columns: Query, width: int = 24, height: int = 8
) -> table.Panel:
    """A row for each set of labels, which the columns must share."""
    panel = _panel(table.Panel(), title, description, columns, "none", width, height)
    for letter, column in zip(ascii_uppercase, columns, strict=False):
        style = {"displayName": column.name, "unit": column.unit, "decimals": column.decimals}
        if column.words:
            style["mappings"] = _mappings(column.words)
            style["custom.cellOptions"] = {"type": "color-text"}
        panel.override_by_name(f"Value #{letter}", _properties(style))
    without_time = {"excludeByName": {"Time": True}}
    return panel.with_transformation(
        model.DataTransformerConfig("merge", options={})
    ).with_transformation(model.DataTransformerConfig("organize", options=without_time))


def _panel(panel, title, description, queries, unit, width, height):
    panel.title(title).description(description).unit(unit).span(width).height(height)
    for letter, query in zip(ascii_uppercase, queries, strict=False):
        target = prometheus.Dataquery().ref_id(letter).expr(query.expression)
        target.legend_format(query.name).datasource(DATASOURCE)
        if isinstance(panel, table.Panel):
            target.format(PromQueryFormat.TABLE)
        present_only = isinstance(panel, table.Panel | stat.Panel)
        panel.with_target(target.instant() if present_only else target.range())
    return panel.datasource(DATASOURCE)


def _style(role: Role, queries: tuple[Query, ...]) -> dict[str, object]:
    faint = _colour("text") | {"custom.lineWidth": 1}
    match role:
        case Role.YARDSTICK:
            return faint | {"custom.lineStyle": {"fill": "dash", "dash": [10, 10]}}
        case Role.LOW:
            return faint | {"custom.lineWidth": 0}
        case Role.HIGH:
            (low,) = (query.name for query in queries if query.role is Role.LOW)
            return _style(Role.LOW, queries) | {"custom.fillBelowTo": low, "custom.fillOpacity": 15}
    return {}


def _colour(colour: str) -> dict[str, object]:
    return {"color": {"mode": "fixed", "fixedColor": colour}}


def _properties(style: Mapping[str, object]) -> list[model.DynamicConfigValue]:
    return [model.DynamicConfigValue(k, value) for k, value in style.items() if value is not None]


def _mappings(words: Words) -> list[model.ValueMap]:
    results = {str(value): model.ValueMappingResult(*word) for value, word in words.items()}
    return [model.ValueMap(results)] if words else []
