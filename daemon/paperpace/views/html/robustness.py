"""A run's start points, on all cores."""

import os
from multiprocessing.pool import ThreadPool
from typing import NamedTuple

from rich.console import Console
from rich.progress import track

from paperpace.results import Run
from paperpace.views.html.markup import Html
from paperpace.views.html.starts import agreement, no_starts, starts
from paperpace_strategies.evaluation.start_points import StartPoint, offsets, start_point
from paperpace_strategies.models import MODELS


class Robustness(NamedTuple):
    section: Html
    finding: Html | None = None


def robustness(run: Run, share: float = 1) -> Robustness:
    try:
        run.plan.check()
    except ValueError as error:  # A journal may be read where its plug-in is not installed.
        return Robustness(no_starts(str(error)))
    if not (points := start_points_at_once(run, share)):
        return Robustness(no_starts("there are too few bars yet"))
    return Robustness(starts(run.summary, points), agreement(run.summary, points))


def start_points_at_once(run: Run, share: float = 1) -> list[StartPoint]:
    """Kernels release the GIL. A plug-in does not, and may not expect threads, so it gets one.

    `share` is the part of the cores to use.
    """
    firsts = offsets(len(run.bars), run.period, run.summary.warmup_bars)
    compiled = all(strategy.settings.model in MODELS for strategy in run.plan.line_up().values())
    console = Console(stderr=True)
    # Unlike an executor, this pool does not hold Ctrl-C up until its threads finish.
    with ThreadPool(max(int(share * (os.cpu_count() or 1)), 1) if compiled else 1) as pool:
        points = pool.imap(
            lambda offset: start_point(run.bars, run.plan, run.period, offset, firsts[-1]), firsts
        )
        quiet = not console.is_terminal
        return list(
            track(
                points, "Start points", len(firsts), console=console, transient=True, disable=quiet
            )
        )
