"""The one register-blocked loop behind every matrix product, inside recurrences too.

Some processors multiply two int16, or four bytes, in the time of one float32; see `integers.py`.
With 8-bit models every operand is a whole number, and the sums are exact in each of these forms.
"""

from functools import reduce
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils

from lstmcore.backends.cpu.operands import (
    FLOAT32,
    QUADS,
)
from lstmcore.backends.cpu.target import LANES, ROOM_FOR_PAIRS, pair_product, quad_product
from lstmcore.backends.cpu.vectors import (
    F32,
    FLOATS,
    I16,
    I64,
    INTS,
    Lanes,
    call,
    pointer,
    prefetch,
    primitive,
    store_first,
)
from lstmcore.jit import helper

BLOCK_ROWS, BLOCK_VECTORS = 4, 3  # 12 sums, 3 weights and an input fill AVX2's 16 registers.
PANEL = BLOCK_VECTORS * LANES


def _add_pairs(value: Lanes, factor: Any, sums: Any) -> Lanes:
    """Like `fma`, on lanes whose bits are two int16, and int32 in `sums`."""
    builder, pairs = value.builder, ir.VectorType(I16, 2 * LANES)
    arguments = [builder.bitcast(each, pairs) for each in (value.value, factor)]
    products = call(builder, str(pair_product()), INTS, arguments)
    return value.like(builder.bitcast(builder.add(builder.bitcast(sums, INTS), products), FLOATS))


def _add_quads(value: Lanes, factor: Any, sums: Any) -> Lanes:
    builder, quads = value.builder, ir.VectorType(ir.IntType(8), 4 * LANES)
    arguments = [builder.bitcast(each, quads) for each in (value.value, factor)]
    result = call(builder, str(quad_product()), INTS, [builder.bitcast(sums, INTS), *arguments])
    return value.like(builder.bitcast(result, FLOATS))


def _emit_panel(builder: Any, vectors: int, add_product: Any, operands: list[list[Any]]) -> None:
    a, b, start, c, (height, depth, runs, columns), ahead, (_, row_units, column_units) = operands
    block_rows = BLOCK_ROWS if vectors > 1 else 2 * BLOCK_ROWS  # enough sums to hide the latency
    crowded = add_product is _add_pairs and vectors == BLOCK_VECTORS and not ROOM_FOR_PAIRS
    offsets = [I64(vector * LANES) for vector in range(vectors)]

    def moved(address: Any, *terms: tuple[Any, Any]) -> Any:
        return reduce(builder.add, (builder.mul(*term) for term in terms), address)

    def at(address: Any, offset: Any) -> Any:
        return pointer(builder, address, FLOATS, F32, offset)

    def real(*integers: Any) -> Lanes:
        whole = reduce(builder.add, (builder.bitcast(each, INTS) for each in integers))
        return Lanes(builder, builder.sitofp(whole, FLOATS))

    with cgutils.for_range_slice(builder, I64(0), height, I64(block_rows)) as (top, _):
        # Past the last row, that row is computed again and stored again: no branch is needed.
        last = builder.sub(height, I64(1))
        wanted = [builder.add(top, I64(number)) for number in range(block_rows)]
        numbers = [builder.select(builder.icmp_signed("<", n, last), n, last) for n in wanted]
        sums = [
            [cgutils.alloca_once_value(builder, FLOATS(None)) for _ in offsets] for _ in numbers
        ]
        for number in numbers:
            for offset in (0, 4 * LANES * vectors - 4):
                prefetch(builder, moved(start[0], (number, start[1]), (I64(offset), I64(1))))
        with cgutils.for_range(builder, runs) as run, cgutils.for_range(builder, depth) as term:
            prefetch(builder, moved(ahead[0], (top, ahead[1]), (term.index, ahead[2])))
            right = moved(b[0], (term.index, b[1]), (run.index, b[2]))
            factors = [builder.load(at(right, offset), align=1) for offset in offsets]
            for number, slots in zip(numbers, sums, strict=True):
                left = moved(a[0], (number, a[1]), (term.index, a[2]), (run.index, a[3]))
                value = Lanes(builder, builder.load(builder.inttoptr(left, F32.as_pointer())))
                if crowded:
                    # Reading one factor anew for each row frees its register. A sum on the stack
                    # would cost nearly all that the pairs gain.
                    builder.asm(ir.FunctionType(ir.VoidType(), []), "", "~{memory}", [], True)
                    factors[0] = builder.load(at(right, offsets[0]), align=1)
                for factor, slot in zip(factors, slots, strict=True):
                    builder.store(add_product(value, factor, builder.load(slot)).value, slot)
        results = []
        for number, slots in zip(numbers, sums, strict=True):
            given, target = moved(start[0], (number, start[1])), moved(c[0], (number, c[1]))
            for offset, slot in zip(offsets, slots, strict=True):
                value, before = builder.load(slot), builder.load(at(given, offset), align=1)
                if add_product is Lanes.fma:
                    value = Lanes(builder, value) + before
                elif add_product is _add_quads:
                    value = real(value, builder.load(at(column_units, offset), align=1)) + before
                else:
                    of_row = builder.load(pointer(builder, row_units, F32, F32, number))
                    of_column = builder.load(at(column_units, offset), align=1)
                    value = (real(value) * of_column).fma(of_row, before)
                results.append((value.value, at(target, offset)))
        for index, (value, target) in enumerate(results, 1):
            if index % vectors:
                builder.store(value, target, align=1)
        for value, target in results[vectors - 1 :: vectors]:
            store_first(builder, target, value, builder.sub(columns, offsets[-1]))


def _panel_of(add_product: Any, available: object = True) -> Any:
    @primitive(types.none)
    def emit(builder: Any, *tuples: Any) -> None:
        operands = [cgutils.unpack_tuple(builder, each) for each in tuples]
        needed = builder.udiv(builder.add(operands[4][3], I64(LANES - 1)), I64(LANES))
        for vectors in range(1, BLOCK_VECTORS + 1) if available else ():
            with builder.if_then(builder.icmp_signed("==", needed, I64(vectors))):
                _emit_panel(builder, vectors, add_product, operands)

    return emit


float_panel = _panel_of(Lanes.fma)
_pairs_panel = _panel_of(_add_pairs, pair_product())
_quads_panel = _panel_of(_add_quads, quad_product())


@helper
def panel(
    a: tuple[int, int, int, int],
    b: tuple[int, int, int],
    start: tuple[int, int],
    c: tuple[int, int],
    size: tuple[int, int, int, int],
    ahead: tuple[int, int, int],
    terms: tuple[int, int, int],
) -> None:
    """C = start + A B, for at most PANEL columns. The sum goes over `runs` runs of `depth` terms.

    a: address, and strides per row, term and run. b: address, and strides per term and run.
    start, c: address and stride per row; they may be the same. size: rows, depth, runs, columns.
    ahead: memory to fetch into the cache meanwhile, with its strides per row and term.
    terms: their format, and the addresses of the units of A's rows and of B's columns.
    """
    if terms[0] == FLOAT32:
        float_panel(a, b, start, c, size, ahead, terms)
    elif terms[0] == QUADS:
        _quads_panel(a, b, start, c, size, ahead, terms)
    else:
        _pairs_panel(a, b, start, c, size, ahead, terms)
