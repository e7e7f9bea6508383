"""Look up a tree's leaf values for many rows at once, as lanes."""

from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils

from secateur.model.lanes import Lanes, call, intrinsic, shuffled

# With AVX-512 a page of so many values lies in two registers, and one instruction picks 16 of them.
PAGE, PICKED = 32, 16


@intrinsic
def look_up(typing: Any, table: Any, start: Any, size: Any, indices: Any) -> Any:
    """table[start + indices] as float64, for uint8 indices below `size`.

    The table is float32, and must go on for a whole PAGE after any start.
    """
    if table.dtype != types.float32 or table.layout != "C" or indices.dtype != types.uint8:
        return None
    result = Lanes(types.float64, indices.count)

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        first = builder.gep(context.make_array(table)(context, builder, values[0]).data, [values[1]])
        places = builder.zext(values[3], ir.VectorType(ir.IntType(32), indices.count))
        if "+avx512f" in context.codegen().magic_tuple()[2]:
            found = _by_pages(builder, first, values[2], places)
        else:
            found = _one_by_one(builder, first, places)
        return builder.fpext(found, context.get_value_type(result))

    return result(table, types.intp, types.intp, indices), generate


def _one_by_one(builder: Any, first: Any, places: Any) -> Any:
    found = ir.VectorType(ir.FloatType(), places.type.count)(None)
    for lane in map(ir.IntType(32), range(places.type.count)):
        value = builder.load(builder.gep(first, [builder.extract_element(places, lane)]))
        found = builder.insert_element(found, value, lane)
    return found


def _by_pages(builder: Any, first: Any, size: Any, places: Any) -> Any:
    """Each page is picked from for all lanes, and kept in those whose index has reached it."""
    count, register = places.type.count, ir.VectorType(ir.FloatType(), PICKED)
    parts = [shuffled(builder, places, places, range(at, at + PICKED)) for at in range(0, count, PICKED)]

    def picked(page: Any) -> Any:
        halves = builder.bitcast(builder.gep(first, [page]), register.as_pointer())
        low, high = (builder.load(builder.gep(halves, [size.type(half)]), align=1) for half in (0, 1))
        found = [call(builder, "llvm.x86.avx512.vpermi2var.ps.512", low, part, high) for part in parts]
        while len(found) > 1:
            pairs = zip(found[::2], found[1::2], strict=True)
            found = [shuffled(builder, a, b, range(2 * a.type.count)) for a, b in pairs]
        return found[0]

    found = cgutils.alloca_once_value(builder, picked(size.type(0)))
    with cgutils.for_range_slice(builder, size.type(PAGE), size, size.type(PAGE)) as (page, _):
        start = builder.insert_element(places, builder.trunc(page, ir.IntType(32)), size.type(0))
        reached = builder.icmp_unsigned(">=", places, shuffled(builder, start, start, [0] * count))
        builder.store(builder.select(reached, picked(page), builder.load(found)), found)
    return builder.load(found)
