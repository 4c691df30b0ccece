"""A run's start points, side by side."""

from multiprocessing.pool import ThreadPool

from paperpace.processes import cores
from paperpace.progress import tracked
from paperpace.results import Run
from paperpace_strategies.evaluation.start_points import StartPoint, offsets, start_point


def start_points(run: Run, threads: int | None = None) -> list[StartPoint]:
    """Run it again from ten warm-ups, by default on all cores. Too few bars give an empty list.

    Kernels release the GIL. Users' code does not, and may not expect threads, so it gets one.
    """
    firsts = offsets(len(run.bars), run.period, run.summary.warmup_bars)

    def one(offset: int) -> StartPoint:
        return start_point(run.bars, run.plan, run.period, offset, firsts[-1], run.columns)

    # Unlike an executor, this pool does not hold Ctrl-C up until its threads finish.
    with ThreadPool(1 if run.plan.runs_users_code else threads or cores()) as pool:
        return list(tracked(pool.imap(one, firsts), "Start points", len(firsts)))
