"""Matrix products. One register-blocked loop serves them all, inside recurrences too.

A row's result does not depend on the rows beside it, so a line reads the same in any batch. Some
processors multiply two int16, or four bytes, in the time of one float32; see `integers.py`. With
8-bit models every operand is a whole number, and the sums are exact in each of these forms.
"""

from functools import reduce
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils

from lstmcore.backends.cpu.integers import Runs, round_columns, round_rows
from lstmcore.backends.cpu.operands import (
    FLOAT32,
    QUADS,
    ROUNDED_PAIRS,
    Lines,
    Operand,
    Operands,
    Told,
    bias,
    row,
    rows,
    span,
    units,
)
from lstmcore.backends.cpu.sweeps import Span
from lstmcore.backends.cpu.target import LANES, ROOM_FOR_PAIRS, pair_product, quad_product
from lstmcore.backends.cpu.vectors import (
    F32,
    FLOATS,
    I16,
    I64,
    INTS,
    SCRATCH_BYTES,
    Lanes,
    call,
    load,
    pointer,
    prefetch,
    primitive,
    scratch,
    splat,
    store,
    store_first,
)
from lstmcore.jit import helper
from lstmcore.plan.commands import CACHE_LINE

BLOCK_ROWS, BLOCK_VECTORS = 4, 3  # 12 sums, 3 weights and an input fill AVX2's 16 registers.
PANEL = BLOCK_VECTORS * LANES
ROWS_IN_CACHE = 96
NOTHING = (0, 0)  # for `multiply`, when no rows are worth fetching ahead

# The scratch memory holds units, then rows of pairs.
_UNITS_BYTES = 4096
_PAIRS_BYTES = SCRATCH_BYTES - _UNITS_BYTES
MAX_PAIRED_DEPTH = _PAIRS_BYTES // (2 * BLOCK_ROWS)
PAIRED_ROWS = 192  # of an update at a time; their values in one column share a unit
_PAIRED_INPUTS = 512  # With a panel of errors, so many columns of those rows fit.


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


_float_panel = _panel_of(Lanes.fma)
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
        _float_panel(a, b, start, c, size, ahead, terms)
    elif terms[0] == QUADS:
        _quads_panel(a, b, start, c, size, ahead, terms)
    else:
        _pairs_panel(a, b, start, c, size, ahead, terms)


@helper
def multiply(
    x: Span, count: int, weights: Operand, start: Span, y: Span, turn: int, ahead: Span
) -> None:
    """y = start + x weights for `count` rows.

    An odd `turn` walks the weights backwards. A recurrence alternates, so that weights too large
    for the cache are met where the step before left off. `ahead` names `count` rows that are
    needed next, to be fetched meanwhile.
    """
    columns, format, row_units = weights.columns, weights.format, scratch()
    together = 1 if format == FLOAT32 else 4 if format == QUADS else 2
    depth = (weights.steps + together - 1) // together
    pairs = row_units + _UNITS_BYTES, 2 * LANES * ((weights.steps + LANES - 1) // LANES)
    fitting = _PAIRS_BYTES // (BLOCK_ROWS * pairs[1]) * BLOCK_ROWS if format else ROWS_IN_CACHE
    most = min(fitting, ROWS_IN_CACHE)
    panels = (columns + PANEL - 1) // PANEL
    ahead = ahead if ahead[0] else (x[0], 0)  # Fetching an unmapped address is slow.
    share = (ahead[1] + panels - 1) // panels
    pace = (BLOCK_ROWS * share + depth - 1) // depth
    for top in range(0, count, most):
        height, source = min(most, count - top), (x[0] + top * x[1], x[1])
        if format:
            round_rows(source, height, weights.steps, pairs, row_units, format)
            source = pairs
        for index in range(panels):
            left = PANEL * (panels - 1 - index if turn & 1 else index)
            panel(
                (source[0], source[1], 4, 0),
                (weights.address + 4 * left * weights.steps, 4 * PANEL, 0),
                (start[0] + top * start[1] + 4 * left, start[1]),
                (y[0] + top * y[1] + 4 * left, y[1]),
                (height, depth, 1, min(PANEL, columns - left)),
                (ahead[0] + top * ahead[1] + index * height * share, share, pace),
                (format, row_units, units(weights) + 4 * left),
            )


@helper
def add_outer(x: Runs, y: Runs, count: int, runs: int, gradient: Operand) -> None:
    """gradient += xᵀ y over `runs` runs of `count` rows: (address, stride, stride per run).

    A gradient's bias row, if it has one, gets the sum of y.
    """
    for left in range(0, gradient.columns, PANEL):
        sums = (gradient.address + 4 * left, gradient.stride)
        size = (gradient.steps, count, runs, min(PANEL, gradient.columns - left))
        next_panel = (
            y[0] + 4 * (left + PANEL),
            (4 * PANEL + gradient.steps) // gradient.steps,
            y[1],
        )
        a, b = (x[0], 4, x[1], x[2]), (y[0] + 4 * left, y[1], y[2])
        panel(a, b, sums, sums, size, next_panel, (FLOAT32, 0, 0))
        if gradient.plane_stride:
            add_rows(b, count, runs, bias(gradient) + 4 * left, size[3])


@helper
def _add_outer_in_pairs(x: Runs, y: Runs, count: int, runs: int, gradient: Operand) -> None:
    """Like `add_outer`, for at most PAIRED_ROWS rows in all, with a run's count made even."""
    y_units, depth = scratch(), runs * ((count + 1) // 2)
    x_units, y_pairs = y_units + 4 * PANEL, (y_units + _UNITS_BYTES, 4 * PANEL)
    for top in range(0, gradient.steps, _PAIRED_INPUTS):
        inputs = min(_PAIRED_INPUTS, gradient.steps - top)
        x_pairs = y_pairs[0] + depth * y_pairs[1], CACHE_LINE * (4 * inputs // CACHE_LINE + 1 | 1)
        round_columns((x[0] + 4 * top, x[1], x[2]), count, runs, inputs, x_pairs, x_units, 0, 0)
        for left in range(0, gradient.columns, PANEL):
            columns, b = min(PANEL, gradient.columns - left), (y[0] + 4 * left, y[1], y[2])
            biases = bias(gradient) + 4 * left if gradient.plane_stride and not top else 0
            round_columns(b, count, runs, columns, y_pairs, y_units, biases, 0)
            next_panel = b[0] + 4 * PANEL, (4 * PANEL + inputs) // inputs, 2 * y[1]
            sums = row(gradient, 0, top) + 4 * left, gradient.stride
            panel(
                (x_pairs[0], 4, x_pairs[1], 0),
                (y_pairs[0], y_pairs[1], 0),
                sums,
                sums,
                (inputs, depth, 1, columns),
                next_panel,
                (ROUNDED_PAIRS, x_units, y_units),
            )


def product(operands: Operands, told: Told, lines: Lines) -> None:
    """y = x weights + bias."""
    x, y, weights = operands[0], operands[1], operands[2]
    for plane in range(x.planes):
        source, result = span(x, plane, 0), span(y, plane, 0)
        multiply(source, rows(x), weights, (bias(weights), 0), result, 0, NOTHING)


def update(operands: Operands, told: Told, lines: Lines) -> None:
    """Add to the gradient of the weights that turn x into the sums whose derivative is given."""
    x, errors, gradient = operands[0], operands[1], operands[2]
    most = PAIRED_ROWS if gradient.format else ROWS_IN_CACHE
    together = max(1, most // (rows(x) + rows(x) % 2))
    for plane in range(0, x.planes, together):
        runs = min(together, x.planes - plane)
        for top in range(0, rows(x), most):
            count, source = min(most, rows(x) - top), (row(x, plane, top), x.stride, x.plane_stride)
            y = (row(errors, plane, top), errors.stride, errors.plane_stride)
            if gradient.format:
                _add_outer_in_pairs(source, y, count, runs, gradient)
            else:
                add_outer(source, y, count, runs, gradient)


@helper
def add_rows(y: Runs, count: int, runs: int, sums: int, columns: int) -> None:
    """Add to the row `sums` each of `runs` runs of `count` rows, three vectors at a time."""
    for left in range(0, columns, 3 * LANES):
        first = second = third = splat(0.0)
        for run in range(runs):
            for index in range(count):
                source = y[0] + index * y[1] + run * y[2] + 4 * left
                first = first + load(source, 0)
                second = second + load(source, LANES)
                third = third + load(source, 2 * LANES)
        for number, part in enumerate((first, second, third)):
            column = left + number * LANES
            store(sums, column, columns, load(sums, column) + part)
