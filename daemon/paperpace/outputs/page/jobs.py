"""What the workers draw from the journal."""

import gzip
import json
import time
from collections.abc import Mapping
from enum import StrEnum, auto
from pathlib import Path
from typing import NamedTuple

from paperpace.journal.reader import Reader
from paperpace.processes import cores
from paperpace.stream import Stream
from paperpace.views.html.layout import Part
from paperpace.views.html.parts import RERUN_PARTS, chart_parts, rerun_parts
from paperpace_strategies.plan.plan import Plan


class Job(StrEnum):
    """Each has a worker, so that a slow model never holds the charts up."""

    CHARTS = auto()
    RERUNS = auto()

    @property
    def parts(self) -> list[Part]:
        return [part for part in Part if (part in RERUN_PARTS) == (self is Job.RERUNS)]


class Drawing(NamedTuple):
    body: bytes
    seconds: float
    """Of processor time."""


def draw(job: Job, folder: Path, stream: Stream, own: Plan | None) -> Drawing:
    """`own` is the daemon's plan. Only code that it names may run."""
    began = time.process_time()
    run = Reader(folder, own).run(stream)
    parts = chart_parts(run) if job is Job.CHARTS else rerun_parts(run, max(cores() // 2, 1))
    return Drawing(encoded(parts), time.process_time() - began)


def encoded(parts: Mapping[Part, str | None] | Mapping[str, str]) -> bytes:
    """As `live.js` reads them: gzipped JSON."""
    return gzip.compress(json.dumps(parts).encode(), compresslevel=1, mtime=0)
