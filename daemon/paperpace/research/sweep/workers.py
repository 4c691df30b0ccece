"""Where a sweep's tasks run: in threads, in processes or on a Dask cluster."""

import multiprocessing
import os
import re
import signal
import threading
from collections.abc import Callable, Iterator
from concurrent.futures import (
    BrokenExecutor,
    Executor,
    Future,
    ProcessPoolExecutor,
    ThreadPoolExecutor,
)
from contextlib import contextmanager, suppress
from typing import Any, NamedTuple

from paperpace.bar_files import Series
from paperpace.errors import FatalError, InputError

_ADDRESS = re.compile(r"((tcp|tls)://)?([\w.-]+|\[[\da-fA-F:]+\]):\d{1,5}")
_CONNECT_SECONDS = 10
_WORKER_SECONDS = 60


class Workers(NamedTuple):
    submit: Callable[..., Future[Any]]
    hands: int
    """How many tasks can run at once."""
    send: Callable[[Series], Any] = lambda series: series
    """Gives what a task is to be passed in place of the series."""


def cores() -> int:
    """Those that this process may use."""
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


@contextmanager
def threads(count: int) -> Iterator[Workers]:
    """They start at once, but only compiled loops run side by side."""
    executor = ThreadPoolExecutor(count)
    try:
        yield Workers(executor.submit, count)
    finally:
        executor.shutdown(cancel_futures=True)


@contextmanager
def processes(count: int) -> Iterator[Workers]:
    # A fork would copy the locks of polars' threads.
    context = multiprocessing.get_context("spawn")
    others, pools = set(context.active_children()), list[Executor]()

    def submit(*task: Any) -> Future[Any]:
        with suppress(IndexError, BrokenExecutor):  # A pool ends when any of its processes dies.
            return pools[-1].submit(*task)
        pools.append(ProcessPoolExecutor(count, context, initializer=_follow_parent))
        return pools[-1].submit(*task)

    try:
        yield Workers(submit, count)
    except BaseException:
        for child in set(context.active_children()) - others:
            child.terminate()
        raise
    finally:
        for pool in pools:
            pool.shutdown()


def _follow_parent() -> None:
    """Leave Ctrl-C to the parent, and do not outlive it."""

    def wait() -> None:
        if parent := multiprocessing.parent_process():
            parent.join()
            os._exit(1)

    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=wait, daemon=True).start()


@contextmanager
def cluster(address: str) -> Iterator[Workers]:
    try:
        from distributed import Client, Security
    except ImportError:
        raise InputError("a scheduler needs Dask: pip install distributed") from None
    if not _ADDRESS.fullmatch(address):  # Dask takes 20 s to give up on one that it cannot parse.
        raise InputError(f"scheduler {address!r}: expected tcp://HOST:PORT, or tls://HOST:PORT")
    if address.startswith("tls:") and not Security().tls_ca_file:
        raise InputError("a tls:// scheduler needs distributed.comm.tls in Dask's configuration")
    try:
        client = Client(address, timeout=_CONNECT_SECONDS, set_as_default=False)
    except OSError as error:
        raise FatalError(f"cannot reach the Dask scheduler: {error}") from None
    with client:
        try:
            client.wait_for_workers(1, timeout=_WORKER_SECONDS)
        except TimeoutError:
            raise FatalError(f"the Dask scheduler at {address} has no workers") from None
        yield Workers(
            client.get_executor(pure=False).submit,
            hands=sum(client.nthreads().values()),
            # Every worker gets a copy, so that the loss of one loses no data.
            send=lambda series: client.scatter([series], broadcast=True, hash=False)[0],
        )
