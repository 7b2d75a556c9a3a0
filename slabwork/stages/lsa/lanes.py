"""A whole row of a C-ordered array as one SIMD value in a Numba kernel.

Left to itself, LLVM keeps a short row in memory and checks it for aliasing at every step, at twice the cost. The
width must be known when compiling, so it comes as the length of a tuple.
"""

from typing import Any

from llvmlite import ir
from numba.core import cgutils, types
from numba.extending import intrinsic, models, register_model

_CACHE_LINE = 64
_INT = ir.IntType(32)


class _Lanes(types.Type):
    def __init__(self, dtype: Any, width: int) -> None:
        self.dtype, self.width = dtype, width
        super().__init__(f"Lanes({dtype}, {width})")


@register_model(_Lanes)
class _LanesModel(models.PrimitiveModel):
    def __init__(self, manager: Any, lanes: _Lanes) -> None:
        super().__init__(manager, lanes, ir.VectorType(manager[lanes.dtype].get_value_type(), lanes.width))


def _address(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    """Of a row, from the first three arguments of an intrinsic: a value of the row's type, the array, the number."""
    vector, array, number = context.get_value_type(signature.args[0]), signature.args[1], signature.args[2]
    data = builder.bitcast(context.make_array(array)(context, builder, arguments[1]).data, vector.as_pointer())
    return builder.gep(data, [context.cast(builder, arguments[2], number, types.intp)])


@intrinsic
def zeros(_: Any, array: Any, width: Any) -> Any:
    lanes = _Lanes(array.dtype, len(width))
    return lanes(array, width), lambda context, *_: context.get_value_type(lanes)(None)


@intrinsic
def load(_: Any, like: Any, array: Any, row: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.load(_address(context, builder, signature, arguments), align=4, typ=arguments[0].type)

    return like(like, array, row), generate


@intrinsic
def store(_: Any, value: Any, array: Any, row: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        builder.store(arguments[0], _address(context, builder, signature, arguments), align=4)

    return types.none(value, array, row), generate


@intrinsic
def prefetch(_: Any, like: Any, array: Any, row: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        start = builder.bitcast(_address(context, builder, signature, arguments), cgutils.voidptr_t)
        shape = ir.FunctionType(ir.VoidType(), [start.type, _INT, _INT, _INT])
        hint = cgutils.get_or_insert_function(builder.module, shape, "llvm.prefetch.p0")
        for line in range(like.width * like.dtype.bitwidth // 8 // _CACHE_LINE):
            builder.call(hint, [builder.gep(start, [_INT(line * _CACHE_LINE)]), _INT(0), _INT(3), _INT(1)])

    return types.none(like, array, row), generate


@intrinsic
def add_scaled(_: Any, total: Any, factor: Any, row: Any) -> Any:
    """`total + factor * row`."""

    def generate(context: Any, builder: Any, _: Any, arguments: Any) -> Any:
        empty = arguments[0].type(None)
        first = builder.insert_element(empty, context.cast(builder, arguments[1], factor, total.dtype), _INT(0))
        spread = builder.shuffle_vector(first, empty, ir.VectorType(_INT, total.width)(None))
        return builder.fadd(arguments[0], builder.fmul(spread, arguments[2], flags=["contract"]), flags=["contract"])

    return total(total, factor, row), generate
