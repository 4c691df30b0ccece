"""What the page costs: `python benchmarks/page.py`. It needs Linux, for the workers' memory."""

import asyncio
import re
import sys
import time
from pathlib import Path
from tempfile import TemporaryDirectory

import aiohttp
import numpy as np
import structlog

from measure import heading, row
from paperpace.config.settings import HttpSettings
from paperpace.demo.synthetic import synthetic_bars
from paperpace.journal.reader import Reader
from paperpace.outputs.http import serving
from paperpace.outputs.page.jobs import Job, draw
from paperpace.processes import Worker
from paperpace.status import Board, State, Status
from paperpace.stream import Stream
from paperpace.times import DAY
from rig import fill_journal

YEARS = [Stream("binance", "ETH/USDT", timeframe) for timeframe in ("15m", "1m")]
STREAMS, VIEWERS, SECONDS = 2000, 20, 30
VIEWS = {
    "Nothing": [],
    "The overview": ["status"],
    "A year of 1m bars": [f"{part}?symbol=ETH/USDT&timeframe=1m" for part in ("status", *Job)],
}


def filled(folder: Path) -> Board:
    years = {
        stream: synthetic_bars(365 * DAY // stream.period, period=stream.period, start=0)
        for stream in YEARS
    }
    fill_journal(folder, years)
    health = {"state": State.LIVE, "error": None, "publish_delay_seconds": None}
    real = [Status(**vars(Reader(folder).summary(stream)), **health) for stream in YEARS]
    others = (real[0].model_copy(update={"symbol": f"C{i}/USDT"}) for i in range(STREAMS - 2))
    return Board({status.stream: status for status in (*real, *others)}, data_dir=folder)


async def view(url: str, parts: list[str], delay: float) -> None:
    """Poll as the page's script does."""
    await asyncio.sleep(delay)
    versions = dict.fromkeys(parts, "")
    async with aiohttp.ClientSession(url) as client:
        for _ in range(SECONDS):
            for part in parts:
                known = {"If-None-Match": versions[part]}
                async with client.get(f"/page/{part}", headers=known) as response:
                    await response.read()
                    versions[part] = response.headers.get("ETag", "")
            await asyncio.sleep(1)


async def viewers(url: str, *parts: str) -> None:
    await asyncio.gather(*(view(url, [*parts], i / VIEWERS) for i in range(VIEWERS)))


async def watched(name: str, url: str) -> None:
    crowd = await asyncio.create_subprocess_exec(sys.executable, __file__, url, *VIEWS[name])
    began, used, delays = time.monotonic(), time.process_time(), []
    while crowd.returncode is None:
        due = time.monotonic() + 0.02
        await asyncio.sleep(0.02)
        delays.append(1000 * (time.monotonic() - due))
    share = (time.process_time() - used) / (time.monotonic() - began)
    row(name, f"{share:.1%}", f"{np.quantile(delays, 0.99):.1f} ms")


def first_job(job: Job, folder: Path, stream: Stream) -> None:
    """In a new worker, as for a first view. Its own memory leaves out the libraries' files."""
    worker, began = Worker(background=True), time.perf_counter()
    drawing = worker.call(draw, job, folder, stream, None)
    seconds, used = time.perf_counter() - began, worker.call(time.process_time)
    status = worker.call(Path.read_text, Path("/proc/self/status"))
    worker.stop()
    peak, shared = (int(re.search(rf"{k}:\s*(\d+)", status)[1]) >> 10 for k in ("VmHWM", "RssFile"))
    times = (f"{seconds:.2f} s", f"{used:.2f} s")
    sizes = (f"{peak} MiB", f"{peak - shared} MiB", f"{len(drawing.body) / 1000:,.0f} kB")
    row(f"{job}, a year of {stream.timeframe} bars", *times, *sizes)


async def crowds(board: Board) -> None:
    async with serving(HttpSettings(port=0), board) as url:
        for name in VIEWS:
            await watched(name, url)


def main() -> None:
    structlog.configure(wrapper_class=structlog.make_filtering_bound_logger("warning"))
    with TemporaryDirectory() as folder:
        board = filled(Path(folder))
        heading("A new worker's first job", "Time", "Processor", "Peak memory", "Its own", "Sent")
        for stream in YEARS:
            for job in Job:
                first_job(job, Path(folder), stream)
        heading(f"{VIEWERS} viewers looking at", "Share of a core", "Event loop's delay, p99")
        asyncio.run(crowds(board))


if __name__ == "__main__":
    asyncio.run(viewers(*sys.argv[1:])) if sys.argv[1:] else main()
