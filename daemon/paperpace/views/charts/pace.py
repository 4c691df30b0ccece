"""How long a memory a market rewards."""

import math

import numpy as np

from paperpace.views.charts.figure import Axis, Figure, Guide, Line, Tick, chart
from paperpace.views.charts.palette import line_styles
from paperpace.views.html.markup import Html
from paperpace.views.strategies import paced, windows
from paperpace.views.wording import pace_key
from paperpace_strategies.evaluation.conclusion import span_of
from paperpace_strategies.evaluation.summary import Summary

_MOST_WINDOWS = 3


def pace_chart(summary: Summary) -> Html | None:
    if not (found := paced(summary)):
        return None
    name, pace = found
    memories = [memory.bars for memory in pace.memories]
    skills = [memory.advantage for memory in pace.memories]
    ticks = [
        Tick(math.log(bars), _short(bars), f"{bars:,} bars ({span_of(bars, summary.period)})")
        for bars in memories
    ]
    marks = [Guide(math.log(bars), f"{n}: {bars:,}") for n, bars in windows(summary).items()]
    return chart(
        "Skill by length of memory",
        pace_key(summary, name) + " A dashed line is a rolling strategy's window." * bool(marks),
        Figure(
            Axis("memory, in bars", digits=5, log=True, name="With a memory of", ticks=ticks),
            Axis("skill against a coin", digits=4),
            np.log(memories),
            [Line(name, skills, line_styles(summary.asked)[name])],
            levels=[Guide(0, "a coin")],
            marks=marks[:_MOST_WINDOWS],
            family="pace",
            opening_point=memories.index(pace.best_bars),
        ),
    )


def _short(bars: int) -> str:
    return f"{bars / 1000:.0f}k" if bars > 1000 else str(bars)
