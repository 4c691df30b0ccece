"""A sweep's heat maps. Skill is always over the coin, which is the same in every cell."""

import itertools
import math
from collections.abc import Callable, Mapping, Sequence
from typing import NamedTuple, TypeAlias

from paperpace.research.sweep.findings import MarketFindings, SweepCell
from paperpace.research.sweep.grid import Value
from paperpace.views.html.heat_map import heat_map
from paperpace.views.html.markup import Html
from paperpace.views.sweep.sentences import values_of
from paperpace.views.wording import format_minute, percent
from paperpace_strategies.evaluation.summary import StrategySummary

Axes: TypeAlias = Mapping[str, list[Value]]

_COLOURS = "Blue is better than a coin, and red is worse."
_FULL_SKILL = 0.01  # A real advantage is a few thousandths, and luck a few ten-thousandths.


class _Measure(NamedTuple):
    title: str
    how_to_read: str
    of: Callable[[StrategySummary], float]
    shown: Callable[[float], str]
    reach: float
    """The least value that may get the full colour."""


_SKILL = _Measure(
    "Skill",
    _COLOURS,
    lambda s: s.vs_coin.advantage if s.vs_coin else math.nan,
    "{:+.4f}".format,
    _FULL_SKILL,
)
_RETURN = _Measure("Net return", "After costs.", lambda s: s.net_log_return, percent, 1)


def by_market(markets: Sequence[MarketFindings]) -> Html:
    names = list(markets[0].across_settings.asked)
    spreads = [[m.across_settings.strategies[name].vs_coin for name in names] for m in markets]
    return heat_map(
        "Skill by market",
        f"The median across settings. {_COLOURS}",
        [[spread.median if spread else math.nan for spread in row] for row in spreads],
        rows=[market.name for market in markets],
        columns=names,
        reach=_FULL_SKILL,
    )


def by_start(market: MarketFindings) -> Html | None:
    starts, names = market.start_points, list(market.across_start_points.asked)
    if not starts:
        return None
    return heat_map(
        "Skill by start point",
        f"At the base settings, all scored on the same bars. {_COLOURS}",
        [[_SKILL.of(start.strategies[name]) for name in names] for start in starts],
        rows=[format_minute(start.first_bar) for start in starts],
        columns=names,
        reach=_FULL_SKILL,
    )


def by_setting(market: MarketFindings, axes: Axes) -> tuple[list[Html], list[Html]]:
    """Maps of skill and of net return, each over only the settings that change it."""
    return _maps(market, axes, _SKILL), _maps(market, axes, _RETURN)


def _maps(market: MarketFindings, axes: Axes, measure: _Measure) -> list[Html]:
    maps = []
    for name in market.across_settings.asked:
        values = [
            (cell, measure.of(own) if (own := cell.summary.strategies.get(name)) else math.nan)
            for cell in market.cells
        ]
        if keys := [key for key in axes if _matters(key, values)]:
            maps.append((-len(keys), _map(name, values, {key: axes[key] for key in keys}, measure)))
    return [html for _, html in sorted(maps)]  # Those of like height stand side by side.


def _map(name: str, values: list[tuple[SweepCell, float]], axes: Axes, measure: _Measure) -> Html:
    placed = {tuple(cell.settings[key] for key in axes): value for cell, value in values}
    down, across = list(axes)[:-1], list(axes)[-1:]
    rows, columns = (list(itertools.product(*map(axes.__getitem__, s))) for s in (down, across))
    return heat_map(
        f"{measure.title} of {name} by setting",
        measure.how_to_read,
        [[placed[row + column] for column in columns] for row in rows],
        rows=[values_of(row) or name for row in rows],
        columns=[values_of(column) for column in columns],
        shown=measure.shown,
        reach=max([measure.reach, *(abs(value) for _, value in values if math.isfinite(value))]),
        x_title=", ".join(across),
        y_title=", ".join(down),
    )


def _matters(key: str, values: list[tuple[SweepCell, float]]) -> bool:
    seen: dict[tuple[Value, ...], str] = {}
    for cell, value in values:
        rest = tuple(setting for other, setting in cell.settings.items() if other != key)
        if seen.setdefault(rest, repr(value)) != repr(value):  # NaN is not equal to itself.
            return True
    return False
