"""The default sweep of one file beside a single replay of each of its 81 settings, on one core.

python benchmarks/sweep.py [FILE]
"""

import time

from measure import bar_file, heading, row
from paperpace.bar_files import read_series
from paperpace.research.replay import replay
from paperpace.research.sweep.grid import Grid
from paperpace.research.sweep.run import sweep
from paperpace.research.sweep.shares import deal, summary_at, work
from paperpace.research.sweep.workers import threads
from paperpace_strategies.plan.line_up import Plan

PATH = bar_file()
GRID = Grid(Plan())
SERIES = read_series([PATH], GRID.warmup_bars)


def single_replays():
    return [replay(SERIES, point.plan).summary for point in GRID.points]


def swept_settings():
    grid = Grid(Plan())
    outcomes = work(SERIES, *deal(grid.points, hands=1))
    return [summary_at(point, SERIES, outcomes) for point in grid.points]


def whole_sweep():
    """Also reads the file, runs the ten start points and counts the results."""
    with threads(1) as workers:
        found = sweep({"": PATH}, Grid(Plan()), workers)
    return [cell.summary for cell in found.markets[0].cells]


def main():
    works = {
        "81 single replays": single_replays,
        "The 81 settings, swept": swept_settings,
        "The same, with reading the file and the ten start points": whole_sweep,
    }
    expected, seconds = single_replays(), {name: [] for name in works}
    for name, function in [*works.items()] * 5:
        start = time.process_time()
        summaries = function()
        seconds[name].append(time.process_time() - start)
        assert summaries == expected
    heading("Work", "CPU time", "Ratio")
    least = {name: min(taken) for name, taken in seconds.items()}
    for name, taken in least.items():
        row(name, f"{taken:.2f} s", f"{least['81 single replays'] / taken:.1f}x")


if __name__ == "__main__":
    main()
