"""The default sweep as a whole process, on all cores, on synthetic series.

python benchmarks/sweep.py [BARS]... [--beside COMMAND] [--repeats N]
"""

from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryDirectory

import polars as pl
import psutil

from beside import FEW_BARS, compare, in_turns, parser, table, usage
from paperpace.demo.synthetic import synthetic_bars

START = 1_500_000_000_000


def with_workers(*command):
    """The memory is the peak of all its processes together, with shared pages counted once."""
    peak = 0
    with ThreadPoolExecutor(1) as thread:
        running = thread.submit(usage, *command)
        while wait([running], timeout=0.25).not_done:
            with suppress(psutil.Error):
                processes = psutil.Process().children(recursive=True)
                peak = max(peak, sum(process.memory_full_info().pss for process in processes))
    return running.result()._replace(mebibytes=max(peak / 2**20, running.result().mebibytes))


def sweep_of(count, file):
    pl.DataFrame(synthetic_bars(count, period=60_000, start=START, seed=1000)).write_csv(file)
    return lambda _, command: with_workers(*command, "sweep", file)


def main():
    options = parser(__doc__, bars=[35_040, 500_000, 5_000_000]).parse_args()
    table("Default `sweep`", options)
    with TemporaryDirectory() as folder:
        file = Path(folder) / "bars.csv"
        in_turns(sweep_of(FEW_BARS, file), options)
        for count in options.bars:
            compare(f"{count:,} bars", sweep_of(count, file), options)


if __name__ == "__main__":
    main()
