"""The daemon against the stand-in exchange, with a scoreboard."""

import asyncio
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from rich.console import Console, Group
from rich.live import Live
from rich.text import Text

from paperpace.clock import Clock
from paperpace.config.settings import ExchangeSettings, Settings, StreamsSettings
from paperpace.demo.stand_in import StandIn
from paperpace.demo.synthetic import demo_bars
from paperpace.live.service import serve
from paperpace.status import Board, State, Status
from paperpace.stream import Stream
from paperpace.times import DAY, SECOND
from paperpace.views.health import LABELS
from paperpace.views.terminal.scoreboard import scoreboard
from paperpace_strategies.features.bars import Bars

_MOST_HISTORY_BARS = 4000
_SYNTHETIC_BARS = 7 * DAY // SECOND


async def run_demo(settings: Settings, file: tuple[str, Bars] | None, console: Console) -> None:
    """Play a file's bars, or else a synthetic week, at one a second until they run out."""
    warmup_bars = settings.experiment.warmup_bars
    if file:
        name, bars = file
        title, stream = f"{name}, played at a bar a second", Stream("binance", "DEMO/FILE", "1s")
    else:
        bars = demo_bars(warmup_bars + _SYNTHETIC_BARS)
        title, stream = (
            "Synthetic market (made-up prices)",
            Stream("binance", "SYNTHETIC/USD", "1s"),
        )

    clock = Clock()
    past = warmup_bars + min((len(bars) - warmup_bars) // 2, _MOST_HISTORY_BARS)
    bars = bars.copy()
    bars["time"] = (int(clock.wall()) - past + np.arange(len(bars))) * SECOND
    stand_in = StandIn({stream: bars}, now=lambda: int(clock.wall() * SECOND))

    board = Board(made_up=not file)
    async with stand_in.serving() as url:
        with (
            TemporaryDirectory(prefix="paperpace-demo-") as folder,
            _Display(title, board, console) as display,
        ):
            settings = _pointed_at(url, Path(folder), stream, past, settings)
            daemon = asyncio.create_task(serve(settings, board, clock))

            def on_status(status: Status) -> None:
                display.show(status)
                if status.last_bar == bars["time"][-1] and not daemon.cancelling():
                    daemon.cancel()

            board.listeners.append(on_status)
            await daemon


def _pointed_at(url: str, folder: Path, stream: Stream, past: int, settings: Settings) -> Settings:
    """Replace whatever would touch a real exchange, or a real daemon's journal or topics."""
    costs = settings.experiment
    streams = StreamsSettings(
        exchange=stream.exchange,
        symbols=(stream.symbol,),
        timeframes=(stream.timeframe,),
        # That the stand-in lists it as a spot market, with Binance's fee, means nothing.
        fee_bps=costs.cost_bps if costs.fee_bps is None else None,
        allow_short=costs.allow_short is not False,
    )
    exchange = ExchangeSettings.model_validate(
        {"base_url": url, "settle_seconds": 0.2, "patience_seconds": 2}
    )
    return settings.model_copy(
        update={
            "data_dir": folder,
            "streams": (streams,),
            "exchanges": {stream.exchange: exchange},
            "history": f"{past + 3600}s",  # More than there is, so that no bar is skipped.
            "mqtt": settings.mqtt.model_copy(update={"prefix": f"{settings.mqtt.prefix}/demo"}),
        }
    )


class _Display(Live):
    """Redrawn in place on a terminal. Anywhere else it is printed once live, and at the end."""

    def __init__(self, title: str, board: Board, console: Console) -> None:
        super().__init__(console=console, auto_refresh=False)
        self._title, self._board = title, board
        self._printed = console.is_terminal

    def show(self, status: Status) -> None:
        if self._board.url is None:
            return
        # It comes first, because a short terminal cuts off the end.
        links = Text(f"Charts at {self._board.url}/ and metrics at /metrics. Ctrl-C stops.", "dim")
        view = Group(links, scoreboard(f"{self._title}: {LABELS[status.condition].text}", status))
        self.update(view, refresh=True)
        if status.state is State.LIVE and not self._printed:
            self._printed = True
            self.console.print(view)
