"""The progress bar. It is drawn on stderr, only on a terminal, and leaves nothing behind."""

import sys
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from typing import TypeAlias, TypeVar

T = TypeVar("T")
ShowProgress: TypeAlias = Callable[[float, float], None]
"""Is told how much is done, and out of how much. Any thread may call it."""


def no_progress(done: float, total: float) -> None:
    """Show nothing."""


@contextmanager
def progress_bar(label: str) -> Iterator[ShowProgress]:
    if not sys.stderr.isatty():
        yield no_progress
        return
    from rich.console import Console
    from rich.markup import escape
    from rich.progress import Progress

    with Progress(console=Console(stderr=True), transient=True, redirect_stdout=False) as bar:
        task = bar.add_task(escape(label), total=None)
        yield lambda done, total: bar.update(task, completed=done, total=total)


def tracked(items: Iterable[T], label: str, total: int) -> Iterator[T]:
    """Give the items, under a bar that counts them."""
    with progress_bar(label) as show:
        for done, item in enumerate(items, start=1):
            yield item
            show(done, total)
