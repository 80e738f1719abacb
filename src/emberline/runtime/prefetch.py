"""A hint to the processor, for kernels that jump about in large arrays."""

from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

_READ, _KEEP_NEAR, _DATA = (ir.IntType(32)(flag) for flag in (0, 3, 1))


@intrinsic  # type: ignore[untyped-decorator]
def prefetch(_typing: Any, array: Any, flat_index: Any) -> Any:
    """Start to load an item into the cache. Nothing is read, so the index may be out of range."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> None:
        data = context.make_array(array)(context, builder, values[0]).data
        address = builder.bitcast(builder.gep(data, [values[1]]), cgutils.voidptr_t)
        given = address, _READ, _KEEP_NEAR, _DATA
        kind = ir.FunctionType(ir.VoidType(), [each.type for each in given])
        builder.call(builder.module.declare_intrinsic("llvm.prefetch", [address.type], kind), given)

    return types.none(array, types.int64), emit
