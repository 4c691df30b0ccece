"""The board in Prometheus's text format."""

import asyncio
import platform
import re
from collections.abc import AsyncIterator, Iterable, Iterator, Mapping
from dataclasses import dataclass
from importlib.metadata import version
from typing import NamedTuple, TypeVar

from prometheus_client import PROCESS_COLLECTOR, generate_latest
from prometheus_client import Metric as Family
from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily
from prometheus_client.registry import Collector

from paperpace.outputs.metric_names import (
    CORE_METRICS,
    DAEMON_METRICS,
    EXCHANGE_METRICS,
    FORWARD_METRICS,
    LIVE_METRICS,
    STRATEGY_METRICS,
    STREAM_METRICS,
    Metric,
)
from paperpace.status import Board, Status
from paperpace.stream import Stream

T = TypeVar("T")
Labels = dict[str, str]

_HEADING = re.compile(rb"^(# HELP .*\n# TYPE .*\n)", re.MULTILINE)
_PAUSE_SECONDS = 0.001
_BUILD = {
    "version": version("paperpace"),
    "ccxt": version("ccxt"),
    "python": platform.python_version(),
}


class _Text(NamedTuple):
    status: Status
    samples: list[bytes]
    """The lines of each metric, without its heading."""


class Exposition:
    """Writing 200 streams takes most of a second, and in a thread would still hold up the loop.

    So a stream is written only when it has changed, and bars get a turn after each.
    """

    def __init__(self, board: Board) -> None:
        self._board = board
        self._headings: list[bytes] = []
        self._texts: dict[Stream, _Text] = {}
        self._turn = asyncio.Lock()

    async def scrape(self) -> AsyncIterator[bytes]:
        """One moment of the board, a metric at a time."""
        async with self._turn:
            statuses = dict(self._board.statuses)
            health = generate_latest(_Families(_of_daemon(self._board)))
            for stream, status in statuses.items():
                if stream not in self._texts or self._texts[stream].status is not status:
                    _, *parts = _HEADING.split(generate_latest(_Families(_of_stream(status))))
                    self._headings, self._texts[stream] = parts[::2], _Text(status, parts[1::2])
                    await asyncio.sleep(_PAUSE_SECONDS)
            self._texts = {stream: self._texts[stream] for stream in statuses}
            samples = [text.samples for text in self._texts.values()]
        for lines in zip(self._headings, *samples, strict=True):
            yield b"".join(lines)
        yield health


@dataclass
class _Families(Collector):
    families: Iterable[Family]

    def collect(self) -> Iterable[Family]:
        return self.families


def _of_stream(status: Status) -> Iterator[Family]:
    """Twins that nobody asked for have fewer metrics, which keeps a stream under 300 series."""
    labels, asked = status.stream._asdict(), status.asked
    line_up = status.settings["line_up"]
    detailed = [
        name for name in status.strategies if name in asked or line_up[name]["model"] != "auto"
    ]

    def each(names: Iterable[str], parts: Mapping[str, T]) -> list[tuple[Labels, T]]:
        return [(labels | {"strategy": name}, parts[name]) for name in names if name in parts]

    yield from _families(STREAM_METRICS, [(labels, status)])
    yield from _families(CORE_METRICS, each(status.strategies, status.strategies))
    yield from _families(STRATEGY_METRICS, each(detailed, status.strategies))
    yield from _families(LIVE_METRICS, each(detailed, status.live))
    yield from _families(FORWARD_METRICS, each(asked, status.live))


def _of_daemon(board: Board) -> Iterator[Family]:
    build = Metric[None]("build_info", "Versions, as labels.", lambda _: 1)
    exchanges = [({"exchange": name}, health) for name, health in board.exchanges.items()]
    yield from _families(EXCHANGE_METRICS, exchanges)
    yield from _families(DAEMON_METRICS, [({}, board)])
    yield from _families([build], [(_BUILD, None)])
    yield from PROCESS_COLLECTOR.collect()


def _families(metrics: Iterable[Metric[T]], subjects: list[tuple[Labels, T]]) -> Iterator[Family]:
    for metric in metrics:
        name = f"paperpace_{metric.name}"
        kind = CounterMetricFamily if name.endswith("_total") else GaugeMetricFamily
        family = kind(name, metric.help)
        for labels, subject in subjects:
            value = metric.value(subject)
            if isinstance(value, dict):
                for key, each in value.items():
                    family.add_sample(name, labels | {metric.label: str(key)}, each)
            elif value is not None:
                family.add_sample(name, labels, value)
        yield family
