"""Matrix products. One register-blocked loop serves them all, inside recurrences too.

A row's result does not depend on the rows beside it, so a line reads the same in any batch. With
8-bit models every operand is a whole number, and float32 sums of those are exact.
"""

from functools import reduce
from typing import Any

from numba import types
from numba.core import cgutils

from lstmcore.backends.cpu.operands import Lines, Operand, Operands, Told, bias, row, rows
from lstmcore.backends.cpu.target import LANES
from lstmcore.backends.cpu.vectors import (
    F32,
    FLOATS,
    I64,
    Lanes,
    load,
    pointer,
    prefetch,
    primitive,
    store,
    store_first,
)
from lstmcore.jit import helper

BLOCK_ROWS, BLOCK_VECTORS = 4, 3  # 12 sums, 3 weights and an input fill AVX2's 16 registers.
PANEL = BLOCK_VECTORS * LANES
ROWS_IN_CACHE = 96
NOTHING = (0, 0)  # for `multiply`, when no rows are worth fetching ahead


def _emit_panel(builder: Any, vectors: int, operands: list[list[Any]]) -> None:
    a, b, start, c, (height, depth, runs, columns), ahead = operands
    offsets = [I64(vector * LANES) for vector in range(vectors)]

    def moved(address: Any, *terms: tuple[Any, Any]) -> Any:
        return reduce(builder.add, (builder.mul(*term) for term in terms), address)

    def at(address: Any, offset: Any) -> Any:
        return pointer(builder, address, FLOATS, F32, offset)

    with cgutils.for_range_slice(builder, I64(0), height, I64(BLOCK_ROWS)) as (top, _):
        # Past the last row, that row is computed again and stored again: no branch is needed.
        last = builder.sub(height, I64(1))
        wanted = [builder.add(top, I64(number)) for number in range(BLOCK_ROWS)]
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
                for factor, slot in zip(factors, slots, strict=True):
                    builder.store(value.fma(factor, builder.load(slot)).value, slot)
        results = []
        for number, slots in zip(numbers, sums, strict=True):
            given, target = moved(start[0], (number, start[1])), moved(c[0], (number, c[1]))
            for offset, slot in zip(offsets, slots, strict=True):
                value = builder.fadd(builder.load(slot), builder.load(at(given, offset), align=1))
                results.append((value, at(target, offset)))
        for index, (value, target) in enumerate(results, 1):
            if index % vectors:
                builder.store(value, target, align=1)
        for value, target in results[vectors - 1 :: vectors]:
            store_first(builder, target, value, builder.sub(columns, offsets[-1]))


@primitive(types.none)
def _panel(builder: Any, *tuples: Any) -> None:
    operands = [cgutils.unpack_tuple(builder, each) for each in tuples]
    needed = builder.udiv(builder.add(operands[4][3], I64(LANES - 1)), I64(LANES))
    for vectors in range(1, BLOCK_VECTORS + 1):
        with builder.if_then(builder.icmp_signed("==", needed, I64(vectors))):
            _emit_panel(builder, vectors, operands)


@helper
def panel(
    a: tuple[int, int, int, int],
    b: tuple[int, int, int],
    start: tuple[int, int],
    c: tuple[int, int],
    size: tuple[int, int, int, int],
    ahead: tuple[int, int, int],
) -> None:
    """C = start + A B, for at most PANEL columns. The sum goes over `runs` runs of `depth` terms.

    a: address, and strides per row, term and run. b: address, and strides per term and run.
    start, c: address and stride per row; they may be the same. size: rows, depth, runs, columns.
    ahead: memory to fetch into the cache meanwhile, with its strides per row and term.
    """
    _panel(a, b, start, c, size, ahead)


@helper
def multiply(
    x: tuple[int, int],
    count: int,
    weights: Operand,
    start: tuple[int, int],
    y: tuple[int, int],
    turn: int,
    ahead: tuple[int, int],
) -> None:
    """y = start + x weights for `count` rows, each given as (address, stride).

    An odd `turn` walks the weights backwards. A recurrence alternates, so that weights too large
    for the cache are met where the step before left off. `ahead` names `count` rows that are
    needed next, to be fetched meanwhile.
    """
    depth, columns = weights.steps, weights.columns
    panels = (columns + PANEL - 1) // PANEL
    ahead = ahead if ahead[0] else (x[0], 0)  # Fetching an unmapped address is slow.
    share = (ahead[1] + panels - 1) // panels
    pace = (BLOCK_ROWS * share + depth - 1) // depth
    for top in range(0, count, ROWS_IN_CACHE):
        height = min(ROWS_IN_CACHE, count - top)
        for index in range(panels):
            left = PANEL * (panels - 1 - index if turn & 1 else index)
            panel(
                (x[0] + top * x[1], x[1], 4, 0),
                (weights.address + 4 * left * depth, 4 * PANEL, 0),
                (start[0] + top * start[1] + 4 * left, start[1]),
                (y[0] + top * y[1] + 4 * left, y[1]),
                (height, depth, 1, min(PANEL, columns - left)),
                (ahead[0] + top * ahead[1] + index * height * share, share, pace),
            )


@helper
def add_outer(
    x: tuple[int, int, int], y: tuple[int, int, int], count: int, runs: int, gradient: Operand
) -> None:
    """gradient += xᵀ y over `runs` runs of `count` rows: (address, stride, stride per run)."""
    for left in range(0, gradient.columns, PANEL):
        sums = (gradient.address + 4 * left, gradient.stride)
        size = (gradient.steps, count, runs, min(PANEL, gradient.columns - left))
        next_panel = (
            y[0] + 4 * (left + PANEL),
            (4 * PANEL + gradient.steps) // gradient.steps,
            y[1],
        )
        panel((x[0], 4, x[1], x[2]), (y[0] + 4 * left, y[1], y[2]), sums, sums, size, next_panel)


def product(operands: Operands, told: Told, lines: Lines) -> None:
    """y = x weights + bias."""
    x, y, weights = operands[0], operands[1], operands[2]
    for plane in range(x.planes):
        source, result = (row(x, plane, 0), x.stride), (row(y, plane, 0), y.stride)
        multiply(source, rows(x), weights, (bias(weights), 0), result, 0, NOTHING)


def update(operands: Operands, told: Told, lines: Lines) -> None:
    """Add to the gradient of the weights that turn x into the sums whose derivative is given."""
    x, errors, gradient = operands[0], operands[1], operands[2]
    together = max(1, ROWS_IN_CACHE // rows(x))
    for plane in range(0, x.planes, together):
        runs = min(together, x.planes - plane)
        for top in range(0, rows(x), ROWS_IN_CACHE):
            count = min(ROWS_IN_CACHE, rows(x) - top)
            y = (row(errors, plane, top), errors.stride, errors.plane_stride)
            if gradient.plane_stride:
                _add_rows(y, count, runs, bias(gradient), gradient.columns)
            add_outer((row(x, plane, top), x.stride, x.plane_stride), y, count, runs, gradient)


@helper
def _add_rows(y: tuple[int, int, int], count: int, runs: int, sums: int, columns: int) -> None:
    """Sum rows four at a time, in the order of memory, which also brings them into the cache."""
    for run in range(runs):
        for index in range(0, count, 4):
            first, whole = y[0] + index * y[1] + run * y[2], index + 4 <= count
            for column in range(0, columns, LANES):
                part = load(first, column)
                if whole:
                    part = part + load(first + y[1], column)
                    part = part + (load(first + 2 * y[1], column) + load(first + 3 * y[1], column))
                else:
                    for rest in range(1, count - index):
                        part = part + load(first + rest * y[1], column)
                store(sums, column, columns, load(sums, column) + part)
