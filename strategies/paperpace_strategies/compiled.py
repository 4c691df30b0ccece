"""How inner loops are compiled."""

import hashlib
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import ParamSpec, TypeVar, cast

import numba
from numba.core import serialize
from numba.core.caching import FunctionCache
from numba.core.runtime import rtsys

P = ParamSpec("P")
R = TypeVar("R")

_SOURCES = (path.read_bytes() for path in sorted(Path(__file__).parent.rglob("*.py")))
_SOURCES_HASH = hashlib.sha256(b"".join(s for s in _SOURCES if b"kernel" in s)).hexdigest()[:12]

# A kernel calls this to return an array, and can crash if Ctrl-C raises inside it. The cache is
# written in C, where no signal handler runs.
serialize._numba_unpickle = cache(serialize._numba_unpickle)


def kernel(function: Callable[P, R]) -> Callable[P, R]:
    """Compile a function on first use, and keep the machine code on disk.

    There is no fastmath: it would reorder sums, and results would depend on how bars are split.
    """
    return _compile(function, fastmath=False)


def summing_kernel(function: Callable[P, R]) -> Callable[P, R]:
    """A kernel whose sums may run in vector lanes, in an order that their length alone decides.

    It is for sums over a whole training set, which is the same however bars are split.
    """
    return _compile(function, fastmath={"reassoc", "contract"})


class _QuickCache(FunctionCache):  # type: ignore[misc]
    """numba's own first imports all that it can compile, which is a third of a short command."""

    def load_overload(self, signature: object, context: object) -> object:
        rtsys.initialize(context)
        with self._guard_against_spurious_io_errors():
            return self._load_overload(signature, context)


def _compile(function: Callable[P, R], fastmath: bool | set[str]) -> Callable[P, R]:
    # numba names its cache files after the function, and misses edits to callees in other files.
    function.__qualname__ += f"_{_SOURCES_HASH}"
    compiled = numba.njit(nogil=True, error_model="numpy", fastmath=fastmath)(function)
    with suppress(RuntimeError):  # With no writable folder, each process compiles for itself.
        compiled._cache = _QuickCache(function)
    return cast("Callable[P, R]", compiled)
