"""Named arrays as bytes, without pickle: a checksum, a line of JSON, then the arrays' memory.

`numpy.savez` would take longer than all the other work on a bar.
"""

import json
import math
import zlib
from functools import cache
from typing import Any

import numpy as np
from numpy.lib.format import descr_to_dtype, dtype_to_descr

from paperpace.journal.tables import Record, SavedLearner
from paperpace_strategies.learner import Learner
from paperpace_strategies.state import State

_CHECKSUM = 4


def pack(state: State, label: str) -> bytes:
    """The label says what the state belongs to. It must be given again to unpack it."""
    header = json.dumps([(name, _describe(a.dtype), a.shape) for name, a in state.items()])
    body = b"".join([header.encode(), b"\n", *(array.tobytes() for array in state.values())])
    return _checksum(label, body) + body


def unpack(packed: object, label: str) -> State:
    """Raises ValueError unless these are the very bytes that were packed under this label."""
    if not isinstance(packed, bytes) or packed[:_CHECKSUM] != _checksum(label, packed[_CHECKSUM:]):
        raise ValueError("the saved state is missing, damaged or out of date")
    header, _, memory = packed[_CHECKSUM:].partition(b"\n")
    state, offset = {}, 0
    for name, description, shape in json.loads(header):
        array = np.frombuffer(memory, _dtype(description), math.prod(shape), offset)
        state[name], offset = array.reshape(shape), offset + array.nbytes
    return state


def pack_learner(learner: Learner, record: int) -> SavedLearner | None:
    if learner.opaque:
        return None
    return SavedLearner(pack(learner.save(), f"{record} {learner.last}"), learner.last)


def unpack_learner(new: Learner, record: Record) -> Learner | None:
    """Bring a new learner to the record's saved state, if that is usable."""
    if new.opaque or not (saved := record.learner):
        return None
    try:
        new.restore(unpack(saved.state, f"{record.id} {saved.last}"))
    except ValueError:
        return None
    new.last = saved.last
    return new


def _checksum(label: str, body: bytes) -> bytes:
    return zlib.crc32(body, zlib.crc32(label.encode())).to_bytes(_CHECKSUM)


@cache
def _describe(dtype: np.dtype[Any]) -> str:
    return json.dumps(dtype_to_descr(dtype))


@cache
def _dtype(description: str) -> np.dtype[Any]:
    return descr_to_dtype(json.loads(description))
