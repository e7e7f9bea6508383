"""Short vectors for Numba kernels, which stay in registers. LLVM fits them to whatever processor it finds.

Numba vectorises a loop only through memory. These let a kernel keep its state in registers across a loop.
Arithmetic and comparisons work lane by lane, and a number on the right stands for itself in every lane.
"""

import operator
from collections.abc import Sequence
from typing import Any

from llvmlite import ir
from numba import extending, types
from numba.core import cgutils
from numba.extending import lower_builtin, models, register_model, type_callable

# Kernels call an intrinsic without its first argument, which type checkers cannot know.
intrinsic: Any = extending.intrinsic


class Lanes(types.Type):
    def __init__(self, dtype: Any, count: int) -> None:
        self.dtype, self.count = dtype, count
        super().__init__(f"Lanes({dtype}, {count})")


@register_model(Lanes)
class _LanesModel(models.PrimitiveModel):
    def __init__(self, manager: Any, lanes: Lanes) -> None:
        super().__init__(
            manager, lanes, ir.VectorType(manager.lookup(lanes.dtype).get_value_type(), lanes.count)
        )


def _address(context: Any, builder: Any, array_type: Any, array: Any, start: Any, lanes: Lanes) -> Any:
    data = context.make_array(array_type)(context, builder, array).data
    return builder.bitcast(builder.gep(data, [start]), context.get_value_type(lanes).as_pointer())


def _spread(context: Any, builder: Any, value: Any, given: Any, lanes: Lanes) -> Any:
    if isinstance(given, Lanes):
        return value
    vector, index = context.get_value_type(lanes), ir.IntType(32)
    first = builder.insert_element(vector(None), context.cast(builder, value, given, lanes.dtype), index(0))
    return builder.shuffle_vector(first, first, ir.VectorType(index, lanes.count)(None))


def call(builder: Any, name: str, *values: Any) -> Any:
    """One of LLVM's own functions, whose result has the type of its first argument."""
    kind = ir.FunctionType(values[0].type, [value.type for value in values])
    return builder.call(cgutils.get_or_insert_function(builder.module, kind, name), values)


@intrinsic(prefer_literal=True)
def load(typing: Any, array: Any, start: Any, count: Any) -> Any:
    """`count` elements of a contiguous array, from the flat index `start`. The count must be a constant."""
    if not isinstance(count, types.IntegerLiteral) or array.layout != "C":
        return None
    lanes = Lanes(array.dtype, count.literal_value)

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return builder.load(_address(context, builder, array, values[0], values[1], lanes), align=1)

    return lanes(array, types.intp, count), generate


@intrinsic
def store(typing: Any, array: Any, start: Any, lanes: Any) -> Any:
    if array.dtype != lanes.dtype or array.layout != "C":
        return None

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        builder.store(values[2], _address(context, builder, array, values[0], values[1], lanes), align=1)

    return types.void(array, types.intp, lanes), generate


@intrinsic(prefer_literal=True)
def repeat(typing: Any, value: Any, count: Any) -> Any:
    """The same number in each of `count` lanes."""
    if not isinstance(count, types.IntegerLiteral):
        return None
    lanes = Lanes(types.unliteral(value), count.literal_value)

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return _spread(context, builder, values[0], value, lanes)

    return lanes(value, count), generate


@intrinsic
def where(typing: Any, mask: Any, chosen: Any, other: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return builder.select(values[0], _spread(context, builder, values[1], chosen, other), values[2])

    return other(mask, chosen, other), generate


def shuffled(builder: Any, first: Any, second: Any, order: Sequence[int]) -> Any:
    """The lanes of two vectors, numbered through both, in another order."""
    return builder.shuffle_vector(first, second, ir.VectorType(ir.IntType(32), len(order))(list(order)))


@intrinsic
def backwards(typing: Any, lanes: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return shuffled(builder, values[0], values[0], range(lanes.count)[::-1])

    return lanes(lanes), generate


@intrinsic
def moved_up(typing: Any, before: Any, lanes: Any) -> Any:
    """Each lane takes the value of the one below it, and the first takes the last of `before`."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return shuffled(builder, values[0], values[1], range(lanes.count - 1, 2 * lanes.count - 1))

    return lanes(before, lanes), generate


@intrinsic
def bits(typing: Any, mask: Any) -> Any:
    """A mask of up to 64 lanes as a number, with the first lane lowest."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return builder.zext(builder.bitcast(values[0], ir.IntType(mask.count)), ir.IntType(64))

    return types.int64(mask), generate


@intrinsic
def mask_of(typing: Any, number: Any) -> Any:
    """Undo `bits`, for 64 lanes."""
    mask = Lanes(types.boolean, 64)

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return builder.bitcast(values[0], context.get_value_type(mask))

    return mask(types.int64), generate


@intrinsic
def lowest_bit(typing: Any, number: Any) -> Any:
    """The place of the lowest bit that is set."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return builder.cttz(values[0], ir.IntType(1)(1))

    return types.int64(types.int64), generate


@intrinsic
def bits_outside(typing: Any, low: Any, high: Any, word: Any) -> Any:
    """Reading float64 as bits: how many `word` lacks that `low` has, or has that `high` lacks."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        words = ir.VectorType(ir.IntType(64), low.count)
        spread = _spread(context, builder, values[2], word, low)
        lows, highs, own = (builder.bitcast(each, words) for each in (values[0], values[1], spread))
        outside = builder.or_(builder.and_(lows, builder.not_(own)), builder.and_(own, builder.not_(highs)))
        counts = call(builder, f"llvm.ctpop.v{low.count}i64", outside)
        return builder.sitofp(builder.trunc(counts, ir.VectorType(ir.IntType(32), low.count)), spread.type)

    return low(low, high, word), generate


@intrinsic
def magnitude(typing: Any, lanes: Any) -> Any:
    """abs, of float64 lanes."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return call(builder, f"llvm.fabs.v{lanes.count}f64", values[0])

    return lanes(lanes), generate


def _define(operation: Any, instruction: str) -> None:
    """Arithmetic is of floats. & and | are of masks or integers. Integers are compared as unsigned."""
    comparing = not instruction.isidentifier()

    @type_callable(operation)
    def typing(context: Any) -> Any:
        def result(left, right):  # type: ignore[no-untyped-def]  # Numba refuses annotations here.
            if isinstance(left, Lanes):
                return Lanes(types.boolean, left.count) if comparing else left
            return None

        return result

    @lower_builtin(operation, Lanes, types.Any)
    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        left, right = signature.args
        operands = values[0], _spread(context, builder, values[1], right, left)
        floats = isinstance(left.dtype, types.Float)
        if comparing:
            return (builder.fcmp_ordered if floats else builder.icmp_unsigned)(instruction, *operands)
        return getattr(builder, instruction)(*operands, flags=["contract"] if floats else [])


for _operation, _instruction in {
    operator.add: "fadd",
    operator.sub: "fsub",
    operator.mul: "fmul",
    operator.and_: "and_",
    operator.or_: "or_",
    operator.lt: "<",
    operator.eq: "==",
    operator.gt: ">",
    operator.le: "<=",
}.items():
    _define(_operation, _instruction)
