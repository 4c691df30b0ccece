"""What viewers of the page cost the daemon: `python benchmarks/page.py`."""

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
from paperpace.journal.writer import writing
from paperpace.live.resume import JournaledExperiment
from paperpace.outputs.http import serving
from paperpace.outputs.page.painter import Painter
from paperpace.outputs.page.slots import Part
from paperpace.status import Board, State, Status
from paperpace.stream import Stream
from paperpace_strategies.features.bars import NO_BARS, pieces
from paperpace_strategies.plan.line_up import Plan

STREAM = Stream("binance", "ETH/USDT", "1m")
BARS, STREAMS, VIEWERS, SECONDS = 525_600, 2000, 20, 30
QUERY = "exchange=binance&symbol=ETH/USDT&timeframe=1m"
VIEWS = {
    "Nothing": [],
    "The overview": ["status"],
    "A year of 1m bars": [f"{part}?{QUERY}" for part in ("status", "charts", "starts")],
}


async def filled(folder: Path) -> Board:
    with writing(folder) as writer:
        experiment = JournaledExperiment(writer.database, STREAM, Plan())
        writer.add(experiment.resume())
        for piece in pieces(synthetic_bars(BARS, period=STREAM.period, start=0)):
            writer.add(entry := experiment.advance(piece, NO_BARS, lambda: 1 << 50))
        await writer.commit()
    one = Status(**vars(entry.summary), state=State.LIVE, error=None, publish_delay_seconds=None)
    others = (one.model_copy(update={"symbol": f"C{i}/USDT"}) for i in range(STREAMS - 1))
    return Board({status.stream: status for status in (one, *others)}, data_dir=folder)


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


async def measure(name: str, url: str) -> None:
    crowd = await asyncio.create_subprocess_exec(sys.executable, __file__, url, *VIEWS[name])
    began, used, delays = time.monotonic(), time.process_time(), []
    while crowd.returncode is None:
        due = time.monotonic() + 0.02
        await asyncio.sleep(0.02)
        delays.append(1000 * (time.monotonic() - due))
    share = (time.process_time() - used) / (time.monotonic() - began)
    row(name, f"{share:.1%}", f"{np.quantile(delays, 0.99):.1f} ms")


async def paint(part: Part, folder: Path) -> None:
    painter = Painter()
    painting = await painter.paint(part, folder, STREAM)
    status = await asyncio.to_thread(Path(f"/proc/{painter._process.pid}/status").read_text)
    peak = int(re.search(r"VmHWM:\s*(\d+)", status)[1]) // 1024
    await painter.stop()
    row(part, f"{painting.seconds:.1f} s", f"{peak} MiB", f"{len(painting.gzipped) / 1000:.1f} kB")


async def main() -> None:
    structlog.configure(wrapper_class=structlog.make_filtering_bound_logger("warning"))
    with TemporaryDirectory() as folder:
        board = await filled(Path(folder))
        heading(f"{VIEWERS} viewers looking at", "Share of a core", "Event loop's delay, p99")
        async with serving(HttpSettings(port=0), board) as url:
            for name in VIEWS:
                await measure(name, url)
        heading("A worker's job", "Time", "Memory", "Sent")
        for part in (Part.CHARTS, Part.STARTS):
            await paint(part, Path(folder))


if __name__ == "__main__":
    asyncio.run(viewers(*sys.argv[1:]) if sys.argv[1:] else main())
