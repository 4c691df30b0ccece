"""Eight floats that a kernel works on at once, in the processor's vector lanes.

numba does not vectorise so short a loop by itself. Lanes take `+`, `-`, `*` and `/`, with each
other or with a float. Each is rounded as a lone float would be, whatever the processor.
"""

import operator
from typing import Any, TypeAlias

import numpy as np
from llvmlite import ir  # type: ignore[import-untyped]
from numba import extending, types

from paperpace_strategies.features.samples import Floats

Lanes: TypeAlias = Any
"""They exist only inside kernels. `load` and `store` move them from and to an array's rows."""

LANES = 8
_VECTOR = ir.VectorType(ir.DoubleType(), LANES)
_INDICES = ir.VectorType(ir.IntType(32), LANES)
_ROWS = types.float64[:, ::1]


class _Lanes(types.Type):  # type: ignore[misc]
    """Their type in numba."""


_LANES = _Lanes("lanes")
extending.register_model(_Lanes)(
    lambda manager, kind: extending.models.PrimitiveModel(manager, kind, _VECTOR)
)


def aligned(rows: Floats) -> Floats:
    """A copy in which no row straddles two cache lines, which makes it faster to load."""
    room = np.empty(rows.size + LANES)
    start = -room.ctypes.data // room.itemsize % LANES
    copy = room[start : start + rows.size].reshape(rows.shape)
    copy[:] = rows
    return copy


def _load(typing: Any, rows: Any, index: Any) -> Any:
    """A row of an array that has `LANES` columns. The index is not checked."""

    def write(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return builder.load(_address(context, builder, *values), align=8)

    return _LANES(_ROWS, types.intp), write


def _store(typing: Any, rows: Any, index: Any, lanes: Any) -> Any:
    """Replace such a row."""

    def write(context: Any, builder: Any, signature: Any, values: Any) -> None:
        builder.store(values[2], _address(context, builder, *values[:2]), align=8)

    return types.none(_ROWS, types.intp, _LANES), write


def _total(typing: Any, lanes: Any) -> Any:
    """Their sum, taken by halves."""

    def write(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        (sums,) = values
        for half in (4, 2, 1):
            swapped = builder.shuffle_vector(sums, sums, _INDICES([i ^ half for i in range(LANES)]))
            sums = builder.fadd(sums, swapped)
        return builder.extract_element(sums, _INDICES.element(0))

    return types.float64(_LANES), write


def _root(typing: Any, lanes: Any) -> Any:
    """The square root of each."""

    def write(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        kind = ir.FunctionType(_VECTOR, [_VECTOR])
        root = builder.module.declare_intrinsic(f"llvm.sqrt.v{LANES}f64", fnty=kind)
        return builder.call(root, values)

    return _LANES(_LANES), write


load, store, total, root = map(extending.intrinsic, (_load, _store, _total, _root))


def _address(context: Any, builder: Any, rows: Any, index: Any) -> Any:
    start = context.make_array(_ROWS)(context, builder, rows).data
    return builder.gep(builder.bitcast(start, _VECTOR.as_pointer()), [index])


def _as_lanes(builder: Any, value: Any) -> Any:
    if value.type == _VECTOR:
        return value
    first = builder.insert_element(_VECTOR(None), value, _INDICES.element(0))
    return builder.shuffle_vector(first, first, _INDICES(None))


def _define(operation: Any, instruction: str) -> None:
    pairs = (_LANES, _LANES), (_LANES, types.float64), (types.float64, _LANES)

    def write(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return getattr(builder, instruction)(*(_as_lanes(builder, value) for value in values))

    extending.type_callable(operation)(lambda _: lambda a, b: _LANES if (a, b) in pairs else None)
    for pair in pairs:
        extending.lower_builtin(operation, *pair)(write)


_define(operator.add, "fadd")
_define(operator.iadd, "fadd")
_define(operator.sub, "fsub")
_define(operator.mul, "fmul")
_define(operator.truediv, "fdiv")
