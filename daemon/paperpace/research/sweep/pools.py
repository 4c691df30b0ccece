"""Where a sweep's tasks run: in threads, in processes or on a Dask cluster."""

import re
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from typing import Any, NamedTuple

from paperpace.bar_files import Series
from paperpace.errors import FatalError, InputError
from paperpace.processes import Submit, worker_pool

_ADDRESS = re.compile(r"((tcp|tls)://)?([\w.-]+|\[[\da-fA-F:]+\]):\d{1,5}")
_CONNECT_SECONDS = 10
_WORKER_SECONDS = 60


class Pool(NamedTuple):
    submit: Submit
    size: int
    """How many tasks can run at once."""
    send: Callable[[Series], Any] = lambda series: series
    """Gives what a task is to be passed in place of the series."""


@contextmanager
def threads(count: int) -> Iterator[Pool]:
    """They start at once, but only compiled loops run side by side."""
    executor = ThreadPoolExecutor(count)
    try:
        yield Pool(executor.submit, count)
    finally:
        executor.shutdown(cancel_futures=True)


@contextmanager
def processes(count: int) -> Iterator[Pool]:
    with worker_pool(count) as submit:
        yield Pool(submit, count)


@contextmanager
def cluster(address: str) -> Iterator[Pool]:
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
        yield Pool(
            client.get_executor(pure=False).submit,
            size=sum(client.nthreads().values()),
            # Every worker gets a copy, so that the loss of one loses no data.
            send=lambda series: client.scatter([series], broadcast=True, hash=False)[0],
        )
