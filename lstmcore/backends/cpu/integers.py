"""The operands of a product as integers: two int16, or four bytes, in the place of one float32.

In training, each vector that a sum runs along is scaled to the Euclidean length LENGTH. No element
can then exceed int16, and by the Cauchy-Schwarz inequality no sum can exceed int32, at any depth:
rounding 65,535 elements adds at most 128 to a length, and (LENGTH + 128)² is below 2^30. A vector's
`unit` is what a 1 stands for. It is not finite if an element is not, so a NaN reaches the result.

The operands of 8-bit models are whole numbers already, and their unit is 1. Quads need unsigned
inputs, so those get BYTE_OFFSET added. In place of a unit, each column of weights then has the
int32 that takes the offset out of its sum again.
"""

from typing import Any

from llvmlite import ir
from numba import types

from lstmcore.backends.cpu.operands import QUADS, ROUNDED_PAIRS
from lstmcore.backends.cpu.sweeps import Span
from lstmcore.backends.cpu.target import LANES
from lstmcore.backends.cpu.vectors import (
    FLOATS,
    INTS,
    Lanes,
    floats,
    fma,
    formula,
    inside,
    load,
    pointer,
    primitive,
    splat,
    store,
    total,
)
from lstmcore.jit import helper

Runs = tuple[int, int, int]  # the first row's address, and the bytes to the next row and next run

LENGTH = 32_000.0
BYTE_OFFSET = 128
_LEAST_SQUARE = 1e-30  # more than all the squares that can underflow
_ROUNDER = 1.5 * 2**23  # Adding it leaves the nearest whole number in a float32's low bits.


def _whole(value: Lanes, gain: Any, offset: int = 0) -> Any:
    return value.builder.bitcast(value.fma(gain, _ROUNDER + offset).value, INTS)


def _storing(bits: int, offset: int) -> Any:
    @primitive(types.none)
    def emit(builder: Any, row: Any, column: Any, value: Any, gain: Any) -> None:
        kind = ir.VectorType(ir.IntType(bits), LANES)
        narrow = builder.trunc(_whole(Lanes(builder, value), gain, offset), kind)
        builder.store(narrow, pointer(builder, row, kind, kind.element, column), align=1)

    return emit


_store_int16, _store_byte = _storing(16, 0), _storing(8, BYTE_OFFSET)


@formula()
def _pair(first: Lanes, second: Lanes, gain: Lanes) -> Lanes:
    builder = first.builder
    low = builder.and_(_whole(first, gain), INTS(0xFFFF))
    both = builder.or_(low, builder.shl(_whole(second, gain), INTS(16)))
    return first.like(builder.bitcast(both, FLOATS))


@formula(2)
def _unit_and_gain(squares: Lanes) -> tuple[Lanes, Lanes]:
    unit = (squares + _LEAST_SQUARE).intrinsic("sqrt") * (1 / LENGTH)
    return unit, unit.like(1) / unit


@helper
def round_rows(x: Span, count: int, depth: int, target: Span, units: int, format: int) -> None:
    """Round each of `count` rows by itself. Whole vectors are written, of rows and of units."""
    whole, exact = depth & -LANES, format != ROUNDED_PAIRS
    for index in range(0 if exact else count):
        source = x[0] + index * x[1]
        rest = inside(load(source, whole), depth - whole, 0.0)
        squares = rest * rest
        for column in range(0, whole, LANES):
            squares = fma(load(source, column), load(source, column), squares)
        floats(units)[index] = total(squares)
    gains = units + 4 * (count + LANES)
    for index in range(0, count, LANES):
        unit, gain = (splat(1.0), splat(1.0)) if exact else _unit_and_gain(load(units, index))
        store(units, index, index + LANES, unit)
        store(gains, index, index + LANES, gain)
    for index in range(count):
        source, result = x[0] + index * x[1], target[0] + index * target[1]
        factor = floats(gains)[index]
        for column in range(0, depth, LANES):
            if format == QUADS:
                _store_byte(result, column, load(source, column), factor)
            else:
                _store_int16(result, column, load(source, column), factor)


@helper
def round_columns(
    x: Runs, count: int, runs: int, columns: int, target: Span, units: int, sums: int, exact: int
) -> None:
    """Round each column of `runs` runs of `count` rows, and make one row of each two in a run.

    Whole vectors are written, and `target` may be x. The sum of the rows is added to the row
    `sums`, unless that is 0.
    """
    for column in range(0, columns, LANES):
        squares = more_squares = some = more = splat(0.0)
        for run in range(runs):
            source = x[0] + run * x[2]
            for _ in range(count >> 1):
                first, second = load(source, column), load(source + x[1], column)
                squares, more_squares = (
                    fma(first, first, squares),
                    fma(second, second, more_squares),
                )
                some, more, source = some + first, more + second, source + 2 * x[1]
            if count & 1:
                first = load(source, column)
                squares, some = fma(first, first, squares), some + first
        if sums:
            store(sums, column, columns, load(sums, column) + some + more)
        unit, gain = (splat(1.0), splat(1.0)) if exact else _unit_and_gain(squares + more_squares)
        store(units, column, column + LANES, unit)
        result = target[0]
        for run in range(runs):
            source = x[0] + run * x[2]
            for _ in range(count >> 1):
                pair = _pair(load(source, column), load(source + x[1], column), gain)
                store(result, column, column + LANES, pair)
                source, result = source + 2 * x[1], result + target[1]
            if count & 1:
                store(result, column, column + LANES, _pair(load(source, column), splat(0.0), gain))
                result += target[1]
