"""Timing commands as whole processes, in turns with another installation's."""

import resource
import shlex
from argparse import ArgumentParser
from statistics import median
from typing import NamedTuple

from measure import PAPERPACE, cost, heading, row

FEW_BARS = 3000
"""For a first, untimed run, which compiles the kernels."""


class Usage(NamedTuple):
    seconds: float
    cpu_seconds: float
    mebibytes: float

    def __str__(self):
        return f"{self.seconds:.2f} s ({self.cpu_seconds:.2f} s of CPU), {self.mebibytes:,.0f} MiB"


def parser(description, bars):
    arguments = ArgumentParser(description=description)
    arguments.add_argument("bars", nargs="*", type=int, default=bars, help="sizes of the series")
    arguments.add_argument(
        "--beside", type=shlex.split, metavar="COMMAND", help="another installation's paperpace"
    )
    arguments.add_argument("--repeats", type=int, default=1, help="runs to take the median of")
    return arguments


def installations(options):
    return {"this": PAPERPACE} | ({"other": options.beside} if options.beside else {})


def usage(*command, **variables):
    """The memory is the peak of its largest process."""
    before = _children_cpu()
    seconds, mebibytes = cost(*command, **variables)
    return Usage(seconds, _children_cpu() - before, mebibytes)


def table(title, options):
    others = ("The other", "Time beside the other's") if options.beside else ()
    heading(title, "This installation", *others)


def in_turns(measure, options):
    """`measure` is given an installation's name and command, and gives a `Usage`."""
    return [measure(*installation) for installation in installations(options).items()]


def compare(name, measure, options):
    """Print a row."""
    turns = [in_turns(measure, options) for _ in range(options.repeats)]
    usages = [Usage(*map(median, zip(*own, strict=True))) for own in zip(*turns, strict=True)]
    row(name, *usages, *(f"{usages[0].seconds / other.seconds:.2f}x" for other in usages[1:]))


def _children_cpu():
    used = resource.getrusage(resource.RUSAGE_CHILDREN)
    return used.ru_utime + used.ru_stime
