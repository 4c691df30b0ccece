"""Running functions in other processes, from threads or from asyncio.

A worker is a fresh interpreter. A fork would copy the locks of polars' threads, and
`multiprocessing` would run the caller's script again and lose a whole pool with one process.
"""

import os
import pickle
import signal
import socket
import subprocess
import sys
import threading
import weakref
from collections.abc import Callable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager, suppress
from pathlib import Path
from queue import LifoQueue
from typing import Any, TypeAlias, TypeVar, cast

from paperpace.errors import FatalError

T = TypeVar("T")
Submit: TypeAlias = Callable[..., Future[Any]]
_Message: TypeAlias = tuple[bytes, list[pickle.PickleBuffer]]

_COMMAND = (sys.executable, "-P", "-u", "-c", f"from {__name__} import _serve; _serve()")
_ONE_THREAD = {"POLARS_MAX_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"}
_NICENESS = 5
_BROKEN = (EOFError, OSError, pickle.UnpicklingError)


class WorkerError(FatalError):
    """The worker died, or its function raised something other than a `FatalError`."""


def cores() -> int:
    """How many this process may use."""
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


class Worker:
    """Runs one function at a time in a process, which it starts whenever it has none.

    The function, its arguments and its result must pickle. The process never sees Ctrl-C, and ends
    when its parent does. What it prints goes to stderr. A `background` worker prints nothing, and
    is the first to give way when cores or memory run short.
    """

    def __init__(self, *, background: bool = False) -> None:
        self._background = background
        self._process: _Process | None = None

    def call(self, function: Callable[..., T], *arguments: object) -> T:
        return self._started().call(function, arguments)

    async def run(self, function: Callable[..., T], *arguments: object) -> T:
        """Cancelling this ends the process."""
        import asyncio  # A replay has no other need of it.

        try:
            return await asyncio.to_thread(self._started().call, function, arguments)
        except asyncio.CancelledError:
            self.stop()
            raise

    def stop(self) -> None:
        """End the process at once. A call under way raises `WorkerError`."""
        if self._process:
            self._process.end()

    def _started(self) -> "_Process":
        if self._process is None or self._process.has_ended():
            self._process = _Process(self._background)
        return self._process


@contextmanager
def worker_pool(count: int) -> Iterator[Submit]:
    """Give `submit(function, *arguments)`. A worker that dies fails only the call that it had."""
    workers, idle = [Worker() for _ in range(count)], LifoQueue[Worker]()
    for worker in workers:
        idle.put(worker)

    def call(function: Callable[..., T], *arguments: object) -> T:
        worker = idle.get()
        try:
            return worker.call(function, *arguments)
        finally:
            idle.put(worker)

    threads = ThreadPoolExecutor(count, "worker")
    try:
        yield lambda *task: threads.submit(call, *task)
    finally:
        threads.shutdown(wait=False, cancel_futures=True)
        closing = threading.Thread(target=threads.shutdown)
        closing.start()
        while True:  # A thread may be just about to start its process.
            for worker in workers:
                worker.stop()
            if not closing.is_alive():
                break
            closing.join(0.05)


class _Process:
    def __init__(self, background: bool) -> None:
        ours, theirs = socket.socketpair()
        weakref.finalize(self, ours.close)  # Not in `end`, as a call may still be reading it.
        self._socket = ours
        output = subprocess.DEVNULL if background else 2
        try:
            with theirs:
                self._child = subprocess.Popen(
                    [*_COMMAND, str(theirs.fileno()), "background" if background else "foreground"],
                    stdin=subprocess.DEVNULL,
                    stdout=output,
                    stderr=output,
                    pass_fds=[theirs.fileno()],
                    env=os.environ | _ONE_THREAD | {"PYTHONPATH": os.pathsep.join(sys.path)},
                    start_new_session=True,
                )
        except OSError as error:
            raise WorkerError(f"cannot start a worker process: {error}") from None

    def call(self, function: Callable[..., T], arguments: tuple[object, ...]) -> T:
        request = _packed((function, arguments))
        try:
            _send(self._socket, request)
            reply = _receive(self._socket)
        except _BROKEN:
            status = self.end()
            how = signal.strsignal(-status) if status < 0 else f"exit status {status}"
            raise WorkerError(f"the worker process ended ({how})") from None
        result, error = _unpacked(reply)
        if error:
            raise error
        return cast(T, result)

    def has_ended(self) -> bool:
        return self._child.poll() is not None

    def end(self) -> int:
        self._child.kill()
        return self._child.wait()


def _serve() -> None:
    parent, role = socket.socket(fileno=int(sys.argv[1])), sys.argv[2]
    parent.set_inheritable(False)
    if role == "background":
        os.nice(_NICENESS)
        with suppress(OSError):
            Path("/proc/self/oom_score_adj").write_text("1000")
    with suppress(*_BROKEN):
        while True:  # The work has a thread of its own, so that the parent's end is seen at once.
            threading.Thread(target=_answer, args=(parent, _receive(parent))).start()
    os._exit(0)


def _answer(parent: socket.socket, request: _Message) -> None:
    try:
        function, arguments = _unpacked(request)
        reply = _packed((function(*arguments), None))
    except FatalError as error:
        reply = _packed((None, error))
    except BaseException as error:  # The parent must get a reply, whatever a plug-in does.
        reply = _packed((None, WorkerError(f"{type(error).__name__}: {error}")))
    _send(parent, reply)


def _packed(value: object) -> _Message:
    """Arrays stay outside the pickle, so that neither side makes a second copy of them."""
    arrays: list[pickle.PickleBuffer] = []
    return pickle.dumps(value, protocol=5, buffer_callback=arrays.append), arrays


def _unpacked(message: _Message) -> Any:
    return pickle.loads(message[0], buffers=message[1])


def _send(other: socket.socket, message: _Message) -> None:
    with other.makefile("wb") as stream:
        pickle.dump(message, stream, protocol=5)


def _receive(other: socket.socket) -> _Message:
    with other.makefile("rb") as stream:
        return cast(_Message, pickle.load(stream))
