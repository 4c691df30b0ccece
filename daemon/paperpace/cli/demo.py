"""`paperpace demo`"""

import logging
import signal
import sys
from pathlib import Path
from typing import Annotated

from typer import Argument

from paperpace.cli.options import Add, Config, Port


def demo(
    file: Annotated[
        Path | None, Argument(help="Bars to play.", show_default="a synthetic market")
    ] = None,
    config: Config = None,
    add: Add = None,
    port: Port = None,
) -> None:
    """Run the daemon against a built-in exchange, at a bar a second and with no network."""
    from paperpace.live import process

    process.exit_on_signals()

    from rich.console import Console

    from paperpace import logs
    from paperpace.config.sources import load
    from paperpace.live.demo import run_demo

    settings = load(config, flags={"http": {"port": port}}, add=add or ())
    played = None
    if file:
        from paperpace.bar_files import read_series

        played = file.name, read_series([file], settings.experiment.warmup_bars).bars
    console = Console()
    # On one screen, a line for each bar would push the scoreboard around.
    one_screen = console.is_terminal and sys.stderr.isatty()
    logs.configure(logging.WARNING if one_screen else logging.INFO, queued=not one_screen)
    process.run_until_signalled(run_demo(settings, played, console), signal.SIGHUP)
