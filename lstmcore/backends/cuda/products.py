"""Matrix products in float32. A block makes one square of the result at a time.

Long sums are cut into parts that are added in order, so that a result is the same in every run.
"""

from collections.abc import Sequence
from typing import Any

from numpy import float32

from lstmcore.backends.cuda.target import BLOCKS, SIDE, cuda, floats, helper, kernel
from lstmcore.backends.cuda.threads import (
    ONE,
    THREADS,
    ZERO,
    Launch,
    my_columns,
    operand,
    row,
    values,
)
from lstmcore.backends.records import TRANSPOSED, Operand
from lstmcore.plan.commands import Parameters

OWN = 4  # Each thread keeps so many rows of so many sums in its registers.
SQUARE = OWN * SIDE
MIN_ROWS_PER_PART = 8 * SIDE

_PITCH = SQUARE + OWN  # spreads a column of the shared memory over its banks

# One side of a product: its address, the bytes between its rows or columns in the result, and along
# the sum; how many rows or columns it has; and what the one behind these holds.
Factor = tuple[int, int, int, int, float]


@helper
def weights_as_factor(weights: Operand) -> tuple[Factor, int]:
    """Return the weights' side of a product, and the length of its sums."""
    if weights.format == TRANSPOSED:
        return (weights.address, weights.stride, 4, weights.steps, ZERO), weights.columns
    return (weights.address, 4, weights.stride, weights.columns, ZERO), weights.steps


@helper
def multiply_row(x: int, weights: Operand, start: int, y: int) -> None:
    """A block makes y = start + x weights for one row. An address of 0 stands for zeros."""
    (address, across, along, columns, _), depth = weights_as_factor(weights)
    for column in my_columns(columns):
        total = floats(start)[column] if start else ZERO
        for term in range(depth if x else 0):
            total += floats(x)[term] * floats(address + column * across + term * along)[0]
        floats(y)[column] = total
    cuda.syncthreads()


@helper
def _fetch(factor: Factor, first: int, top: int, stop: int, held: Any) -> None:
    """Load this thread's share of the terms from `top` on. Neighbours load neighbouring values."""
    address, across, along, count, behind = factor
    x, y = cuda.threadIdx.x, cuda.threadIdx.y
    term, index = (top + x, first + y) if along == 4 else (top + y, first + x)
    source = address + term * along + index * across
    for turn in range(OWN):
        value = behind if index == count and term < stop else ZERO
        if index < count and term < stop:
            value = floats(source)[0]
        held[turn] = value
        index, source = index + SIDE, source + SIDE * across


@helper
def _share(factor: Factor, held: Any, shared: Any) -> None:
    x, y = cuda.threadIdx.x, cuda.threadIdx.y
    term, index = (x, y) if factor[2] == 4 else (y, x)
    for turn in range(OWN):
        shared[term, index + turn * SIDE] = held[turn]


@helper
def _multiply(a: Factor, b: Factor, corner: tuple[int, int], terms: range, sums: Any) -> None:
    """Add to this thread's `sums` of the square at `corner`. Terms load while others are used."""
    shared_a = cuda.shared.array((SIDE, _PITCH), float32, alignment=16)
    shared_b = cuda.shared.array((SIDE, _PITCH), float32, alignment=16)
    next_a, next_b = cuda.local.array(OWN, float32), cuda.local.array(OWN, float32)
    down, across = OWN * cuda.threadIdx.y, OWN * cuda.threadIdx.x
    _fetch(a, corner[0], terms.start, terms.stop, next_a)
    _fetch(b, corner[1], terms.start, terms.stop, next_b)
    for top in range(terms.start, terms.stop, SIDE):
        _share(a, next_a, shared_a)
        _share(b, next_b, shared_b)
        cuda.syncthreads()
        _fetch(a, corner[0], top + SIDE, terms.stop, next_a)
        _fetch(b, corner[1], top + SIDE, terms.stop, next_b)
        for term in range(SIDE):
            for i in range(OWN):
                for j in range(OWN):
                    sums[i, j] += shared_a[term, down + i] * shared_b[term, across + j]
        cuda.syncthreads()


@helper
def _start(sums: Any, bias: int, left: int, columns: int) -> None:
    for j in range(OWN):
        column = left + OWN * cuda.threadIdx.x + j
        value = floats(bias)[column] if bias and column < columns else ZERO
        for i in range(OWN):
            sums[i, j] = value


@helper
def _store(sums: Any, target: int, stride: int, corner: tuple, rows: int, columns: int) -> None:
    top, left = corner[0] + OWN * cuda.threadIdx.y, corner[1] + OWN * cuda.threadIdx.x
    for i in range(OWN):
        for j in range(OWN):
            if top + i < rows and left + j < columns:
                floats(target + (top + i) * stride)[left + j] = sums[i, j]


def _squares(length: int) -> int:
    return -(-length // SQUARE)


def product(operands: Sequence[Operand], how: Parameters) -> list[Launch]:
    x, y, _ = operands
    grid = _squares(x.steps * x.lines), _squares(y.columns), x.planes
    return [Launch(_product, grid, (SIDE, SIDE))]


@kernel
def _product(operands: int, told: int, lines: int, scratch: int) -> None:
    x, y, weights = operand(operands, 0), operand(operands, 1), operand(operands, 2)
    plane, rows, (factor, depth) = cuda.blockIdx.z, x.steps * x.lines, weights_as_factor(weights)
    corner = SQUARE * cuda.blockIdx.x, SQUARE * cuda.blockIdx.y
    sums = cuda.local.array((OWN, OWN), float32)
    bias = weights.address + weights.plane_stride if weights.plane_stride else 0
    _start(sums, bias, corner[1], y.columns)
    _multiply((row(x, plane, 0), x.stride, 4, rows, ZERO), factor, corner, range(depth), sums)
    _store(sums, row(y, plane, 0), y.stride, corner, rows, y.columns)


@helper
def _gradient_rows(gradient: Operand) -> int:
    return gradient.steps + (1 if gradient.plane_stride else 0)


def update(operands: Sequence[Operand], how: Parameters) -> list[Launch]:
    x, errors, gradient = operands
    down, across = _squares(gradient.steps + bool(gradient.plane_stride)), _squares(errors.columns)
    parts = max(min(BLOCKS // (down * across), x.steps * x.lines // MIN_ROWS_PER_PART), 1)
    return adding_parts(Launch(_update, (down, across, parts), (SIDE, SIDE)), parts, gradient)


@kernel
def _update(operands: int, told: int, lines: int, scratch: int) -> None:
    """Sum over a part of the rows of each plane. The bias is one more input, which is always 1."""
    x, errors, gradient = operand(operands, 0), operand(operands, 1), operand(operands, 2)
    part, parts, rows = cuda.blockIdx.z, cuda.gridDim.z, x.steps * x.lines
    terms = range(rows * part // parts, rows * (part + 1) // parts)
    corner, inputs = (SQUARE * cuda.blockIdx.x, SQUARE * cuda.blockIdx.y), _gradient_rows(gradient)
    sums, outputs = cuda.local.array((OWN, OWN), float32), errors.columns
    _start(sums, 0, corner[1], outputs)
    for plane in range(x.planes):
        sources = row(x, plane, 0), 4, x.stride, x.columns, ONE
        changes = row(errors, plane, 0), 4, errors.stride, outputs, ZERO
        _multiply(sources, changes, corner, terms, sums)
    _store(sums, scratch + 4 * part * inputs * outputs, 4 * outputs, corner, inputs, outputs)


def adding_parts(summing: Launch, parts: int, gradient: Operand) -> list[Launch]:
    """Follow a launch that leaves parts of a gradient in the scratch memory by their addition."""
    weights = (gradient.steps + bool(gradient.plane_stride)) * gradient.columns
    adding = Launch(_add_parts, (-(-weights // THREADS),), (THREADS,), parts=parts)
    return [summing._replace(scratch=4 * parts * weights), adding]


@kernel
def _add_parts(operands: int, parts: int, lines: int, scratch: int) -> None:
    gradient = operand(operands, 0)
    weights = _gradient_rows(gradient) * gradient.columns
    weight = cuda.blockIdx.x * cuda.blockDim.x + cuda.threadIdx.x
    if weight < weights:
        total = ZERO
        for part in range(parts):
            total += floats(scratch)[part * weights + weight]
        source, column = divmod(weight, gradient.columns)
        is_bias = source == gradient.steps
        values(gradient, int(is_bias), 0 if is_bias else source)[column] += total
