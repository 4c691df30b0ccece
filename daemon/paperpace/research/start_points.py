"""A run's start points, side by side."""

from multiprocessing.pool import ThreadPool

from paperpace.processes import cores
from paperpace.progress import tracked
from paperpace.results import Run
from paperpace_strategies.evaluation.start_points import StartPoint, offsets, start_point
from paperpace_strategies.models import MODELS


def start_points(run: Run, threads: int | None = None) -> list[StartPoint]:
    """Run it again from ten warm-ups, by default on all cores. Too few bars give an empty list.

    Kernels release the GIL. A plug-in does not, and may not expect threads, so it gets one.
    """
    firsts = offsets(len(run.bars), run.period, run.summary.warmup_bars)
    compiled = all(strategy.settings.model in MODELS for strategy in run.plan.line_up().values())
    # Unlike an executor, this pool does not hold Ctrl-C up until its threads finish.
    with ThreadPool((threads or cores()) if compiled else 1) as pool:
        points = pool.imap(
            lambda offset: start_point(run.bars, run.plan, run.period, offset, firsts[-1]), firsts
        )
        return list(tracked(points, "Start points", len(firsts)))
