"""Calling a user's code so that its failure, or its hanging, costs nothing else."""

import ctypes
import threading
import traceback
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any

from paperpace_strategies.user_code.secrets import redacted

USER_ERRORS = (Exception, SystemExit)

_LOOKS = 10  # In each time limit, to see whether another call has begun.
_LONGEST_MESSAGE = 300
_PACKAGE = Path(__file__).parents[1]


def describe(error: BaseException, secrets: Iterable[object] = ()) -> str:
    """On one line of printable text."""
    words = f"{type(error).__name__}: {redacted(str(error), secrets)}".split()
    line = " ".join(words).removesuffix(":")[:_LONGEST_MESSAGE]
    return "".join(each if each.isprintable() else ascii(each)[1:-1] for each in line)


class Guard:
    """After the first failure, it calls nothing again."""

    def __init__(self, seconds: float | None = None, secrets: Iterable[object] = ()) -> None:
        """`seconds` limits each call. `secrets` are kept out of the description of a failure."""
        self._seconds, self._secrets = seconds, list(secrets)
        self._calls, self._calling = 0, ""
        self.failure: str | None = None

    def run(self, work: Callable[[], object]) -> None:
        """Do work that reaches the user's code through `call`, unless it has failed already."""
        if self.failure:
            return
        if self._seconds is None:
            self._attempt(work)
            return
        # A thread that is blocked cannot be stopped, and so must not delay the exit.
        thread = threading.Thread(target=self._attempt, args=[work], daemon=True)
        thread.start()
        idle_looks = 0
        while thread.is_alive() and idle_looks < _LOOKS:
            calls = self._calls
            thread.join(self._seconds / _LOOKS)
            idle_looks = idle_looks + 1 if calls == self._calls else 0
        if thread.is_alive():
            self.failure = f"{self._calling} gave no answer within {self._seconds:g} s"
            # One that spins in Python can be, and would otherwise take the interpreter for ever.
            stop = ctypes.pythonapi.PyThreadState_SetAsyncExc
            stop(ctypes.c_ulong(thread.ident or 0), ctypes.py_object(SystemExit))

    def call(self, name: str, function: Callable[..., Any], *arguments: object) -> Any:
        self._calls, self._calling = self._calls + 1, name
        result = function(*arguments)
        if self.failure:  # It answered after it had been given up, and the work must not go on.
            raise TimeoutError
        return result

    def _attempt(self, work: Callable[[], object]) -> None:
        try:
            work()
        except USER_ERRORS as error:
            place = traceback.extract_tb(error.__traceback__)[-1]
            file = Path(place.filename)
            at = "" if file.is_relative_to(_PACKAGE) else f" ({file.name}, line {place.lineno})"
            self.failure = self.failure or f"{self._calling}: {describe(error, self._secrets)}{at}"
