"""Two processor instructions that numba does not emit by itself, for use in compiled loops.

Positions count through a contiguous array as if it were flat, and are not checked.
"""

from typing import Any

from llvmlite import ir
from numba import extending, types

from sommelier.models.sparse_rows import LANES

intrinsic: Any = extending.intrinsic  # its stub counts the first parameter, which numba supplies


@intrinsic
def prefetch(typing: Any, array: Any, position: Any) -> Any:
    """Start fetching an element into the cache. A position past the end does no harm."""

    def build(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        address, number = _address(context, builder, array, *arguments), ir.IntType(32)
        kind = ir.FunctionType(ir.VoidType(), [address.type, number, number, number])
        function = builder.module.declare_intrinsic("llvm.prefetch", [address.type], kind)
        builder.call(function, [address, number(0), number(3), number(1)])  # read, keep, data

    return types.void(array, types.intp), build


@intrinsic
def add_lanes(typing: Any, target: Any, to: Any, factor: Any, source: Any, start: Any) -> Any:
    """target[to : to + LANES] += factor * source[start : start + LANES], all in float32.

    A loop this short would spend most of its time testing whether the arrays overlap.
    """
    if not target.dtype == source.dtype == factor == types.float32:
        return None

    def build(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        vector, flags = ir.VectorType(ir.FloatType(), LANES), ["contract"]
        sums, terms = (
            builder.bitcast(_address(context, builder, kind, *place), vector.as_pointer())
            for kind, place in ((target, arguments[:2]), (source, arguments[3:]))
        )
        factors = vector(ir.Undefined)
        for lane in range(LANES):
            factors = builder.insert_element(factors, arguments[2], ir.IntType(32)(lane))
        product = builder.fmul(factors, builder.load(terms, align=4), flags=flags)
        total = builder.fadd(builder.load(sums, align=4), product, flags=flags)
        builder.store(total, sums, align=4)

    return types.void(target, types.intp, factor, source, types.intp), build


def _address(context: Any, builder: Any, kind: Any, array: Any, position: Any) -> Any:
    if kind.layout != "C":
        raise TypeError("The array must be contiguous.")
    return builder.gep(context.make_array(kind)(context, builder, array).data, [position])
