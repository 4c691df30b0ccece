"""The command line. Commands import what they need when they run, so that `--help` is quick."""

import atexit
import codecs
import gc
import io
import os
import sys
from typing import Annotated

import typer

from paperpace.cli.backup import backup
from paperpace.cli.check import check
from paperpace.cli.convert import convert
from paperpace.cli.demo import demo
from paperpace.cli.download import download
from paperpace.cli.export import export
from paperpace.cli.help import PlainCommand, PlainGroup
from paperpace.cli.replay import replay
from paperpace.cli.report import report
from paperpace.cli.reset import reset
from paperpace.cli.run import run
from paperpace.cli.status import status
from paperpace.cli.stdout import reserve_stdout
from paperpace.cli.sweep import sweep
from paperpace.cli.trainers import trainers
from paperpace.cli.verify import verify
from paperpace.errors import FatalError

_NEAREST_ASCII = str.maketrans({"±": "+-", "“": "'", "”": "'", "…": "."})

app = typer.Typer(
    cls=PlainGroup,
    no_args_is_help=True,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"]},
)
for panel, commands in {
    "Live": (demo, run, check),
    "The journal": (status, report, export, verify, backup, reset),
    "Saved bars": (replay, sweep, convert, download),
    "Studies": (trainers,),
}.items():
    for command in commands:
        app.command(cls=PlainCommand, rich_help_panel=panel)(command)


def _print_version(wanted: bool) -> None:
    if wanted:
        from importlib.metadata import version

        print(f"paperpace {version('paperpace')}")
        raise typer.Exit


@app.callback()
def _options(
    version: Annotated[
        bool, typer.Option("--version", callback=_print_version, help="Show the version.")
    ] = False,
) -> None:
    """Measure on live bars whether learning faster helps. It never places orders."""


def _in_ascii(error: UnicodeError) -> tuple[str, int]:
    """Spell what stdout's encoding lacks, in a way that also leaves JSON valid."""
    import json

    assert isinstance(error, UnicodeEncodeError)
    text = error.object[error.start : error.end].translate(_NEAREST_ASCII)
    return json.dumps(text)[1:-1], error.end


def main() -> None:
    reserve_stdout()
    codecs.register_error("in_ascii", _in_ascii)
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="in_ascii")
    # Together these save a third of a short command's time. The libraries make very many objects
    # that live to the end, and BLAS would start a thread for each core and never need one.
    gc.set_threshold(50_000)
    atexit.register(gc.freeze)
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    try:
        app(prog_name="paperpace")
    except FatalError as error:
        from paperpace.views.wording import printable

        print("paperpace:", *map(printable, str(error).splitlines()), file=sys.stderr)
        sys.exit(error.exit_status)
    except OSError as error:  # Such as stdout on a full disk, which must not be flushed again.
        print("paperpace:", error, file=sys.stderr, flush=True)
        os._exit(FatalError.exit_status)
