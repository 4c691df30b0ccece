import asyncio
import os
import signal
import subprocess
import sys
import time

import pytest

from paperpace.errors import InputError
from paperpace.processes import Worker, WorkerError, worker_pool
from paperpace.progress import tracked
from parts.machine import until


@pytest.fixture
def worker():
    worker = Worker()
    yield worker
    worker.stop()


def test_a_worker_outlives_whatever_its_function_does(worker, capfd):
    pid = worker.call(os.getpid)
    worker.call(print, "chatter")
    for code, kind, message in [
        ("1 / 0", WorkerError, "ZeroDivisionError"),
        ("raise SystemExit('bye')", WorkerError, "SystemExit: bye"),
        ("input()", WorkerError, "EOFError"),
        ("from paperpace.errors import *; raise InputError('row 3')", InputError, "^row 3$"),
    ]:
        with pytest.raises(kind, match=message):
            worker.call(exec, code, {})
    with pytest.raises(WorkerError, match="pickle"):
        worker.call(eval, "lambda: 0", {})

    assert worker.call(os.getpid) == pid != os.getpid()
    assert worker.call(os.getpgrp) != os.getpgrp()  # Ctrl-C goes to the terminal's group.
    assert tuple(capfd.readouterr()) == ("", "chatter\n")


async def test_a_background_worker_is_silent_and_cancelling_ends_it(capfd):
    worker = Worker(background=True)
    pid = await worker.run(os.getpid)
    await worker.run(os.write, 2, b"chatter")
    assert await worker.run(os.nice, 0) > os.nice(0)

    with pytest.raises(TimeoutError):
        await asyncio.wait_for(worker.run(time.sleep, 600), 0.01)
    with pytest.raises(ProcessLookupError):
        os.kill(pid, 0)
    assert await worker.run(abs, -1) == 1
    worker.stop()
    assert capfd.readouterr().err == ""


def test_a_death_in_a_pool_fails_one_call_and_leaving_ends_the_rest():
    with worker_pool(1) as submit:
        deadly, after = submit(signal.raise_signal, signal.SIGKILL), submit(abs, -2)
        assert after.result() == 2
        unfinished = [submit(time.sleep, 600) for _ in range(2)]
    assert "the worker process ended (Killed" in str(deadly.exception())
    assert all(call.done() for call in unfinished)


async def test_a_busy_worker_ends_with_its_parent():
    work = "import os, time; os.kill(os.getppid(), 9); time.sleep(600)"
    code = f"from paperpace.processes import Worker; Worker().call(exec, {work!r}, {{}})"
    parent = await asyncio.create_subprocess_exec(
        sys.executable, "-c", code, stderr=subprocess.PIPE
    )
    await until(parent.stderr.at_eof)  # The worker holds the pipe open for as long as it lives.
    assert await parent.wait() == -signal.SIGKILL


@pytest.mark.parametrize("terminal", [True, False])
def test_progress_is_drawn_only_on_a_terminal(terminal, capsys, monkeypatch):
    monkeypatch.setenv("TERM", "xterm")
    monkeypatch.setattr(sys.stderr, "isatty", lambda: terminal)
    assert list(tracked("abc", "[/label]", 3)) == ["a", "b", "c"]
    out, err = capsys.readouterr()
    assert (out, "[/label]" in err) == ("", terminal)
