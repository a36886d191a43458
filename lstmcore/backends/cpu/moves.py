"""Kernels that only move values."""

from lstmcore.backends.cpu import functions
from lstmcore.backends.cpu.operands import Lines, Operand, Operands, Told, length, row, rows
from lstmcore.backends.cpu.target import LANES
from lstmcore.backends.cpu.vectors import (
    floats,
    formula,
    load,
    load_int16,
    splat,
    store,
    store_int16,
)
from lstmcore.jit import helper
from lstmcore.plan.commands import X

INT16_MAX = 32767.0

_to_int16 = formula()(lambda gate: functions.rounded(gate.clamp(-1, 1) * INT16_MAX))


@helper
def clear(target: int, columns: int) -> None:
    for column in range(0, columns, LANES):
        store(target, column, columns, splat(0.0))


@helper
def move(source: int, target: int, columns: int, accumulates: int) -> None:
    """Copy or add one row."""
    if columns < LANES:  # Such as pixels. A masked store would cost more.
        for column in range(columns):
            value = floats(source)[column]
            floats(target)[column] = floats(target)[column] + value if accumulates else value
        return
    for column in range(0, columns, LANES):
        vector = load(source, column)
        store(target, column, columns, load(target, column) + vector if accumulates else vector)


@helper
def copy_rows(source: int, step: int, target: int, stride: int, count: int, depth: int) -> None:
    done = 0
    if depth == 1:  # Grey pixels: the usual case, and the slowest without unrolling.
        while done + 4 <= count:
            floats(target)[0] = floats(source)[0]
            floats(target + stride)[0] = floats(source + step)[0]
            floats(target + 2 * stride)[0] = floats(source + 2 * step)[0]
            floats(target + 3 * stride)[0] = floats(source + 3 * step)[0]
            source, target, done = source + 4 * step, target + 4 * stride, done + 4
    for index in range(count - done):
        move(source + index * step, target + index * stride, depth, 0)


def accept(operands: Operands, told: Told, lines: Lines) -> None:
    """Lay the lines' pixels side by side, with zeros behind the shorter ones."""
    image = operands[0]
    depth, stride = image.columns, image.lines * image.stride
    for plane in range(image.planes):
        for number in range(image.lines):
            width, target = lines[number].width, row(image, plane, number)
            source = lines[number].pixels + 4 * depth * width * plane
            copy_rows(source, 4 * depth, target, stride, width, depth)
            for step in range(width, image.steps):
                clear(target + step * stride, depth)


def zero(operands: Operands, told: Told, lines: Lines) -> None:
    target = operands[0]
    for plane in range(target.planes):
        for index in range(rows(target)):
            clear(row(target, plane, index), target.columns)


def add(operands: Operands, told: Told, lines: Lines) -> None:
    source, target, accumulates = operands[0], operands[1], told[0].accumulates
    for plane in range(target.planes):
        for index in range(rows(target)):
            move(row(source, plane, index), row(target, plane, index), target.columns, accumulates)


def gather(operands: Operands, told: Told, lines: Lines) -> None:
    """Add to each row of the result the row of whichever source covers it, if one does."""
    how = told[0]
    target = operands[how.sources]
    for plane in range(target.planes):
        for index in range(rows(target)):
            for number in range(how.sources):
                source, at_end = operands[number], how.at_end >> number & 1
                y = plane - at_end * (target.planes - source.planes)
                x = index - at_end * (rows(target) - rows(source))
                if 0 <= y < source.planes and 0 <= x < rows(source):
                    move(row(source, y, x), row(target, plane, index), target.columns, 1)


def mirror(operands: Operands, told: Told, lines: Lines) -> None:
    """Flip each line within its own width, or upside down. Padding stays where it is."""
    source, target, along_x = operands[0], operands[1], told[0].axis == X
    for line in range(target.lines):
        width = length(lines[line], target.divisor)
        for plane in range(target.planes):
            y = plane if along_x else target.planes - 1 - plane
            for step in range(target.steps):
                x = width - 1 - step if along_x and step < width else step
                result = row(target, plane, step * target.lines + line)
                move(row(source, y, x * target.lines + line), result, target.columns, 0)


@helper
def _move_tiles(image: Operand, tiles: Operand, height: int, width: int, into_tiles: bool) -> None:
    depth, count = image.columns, image.lines
    for plane in range(tiles.planes):
        for step in range(tiles.steps):
            for place in range(width * height):
                y, x = plane * height + place % height, step * width + place // height
                for line in range(count):
                    pixel = row(image, y, x * count + line)
                    part = row(tiles, plane, step * count + line) + 4 * depth * place
                    move(pixel if into_tiles else part, part if into_tiles else pixel, depth, 0)


def fold(operands: Operands, told: Told, lines: Lines) -> None:
    """Move each tile into the depth, column by column."""
    _move_tiles(operands[0], operands[1], told[0].height, told[0].width, True)


def fold_back(operands: Operands, told: Told, lines: Lines) -> None:
    _move_tiles(operands[1], operands[0], told[0].height, told[0].width, False)


def narrow(operands: Operands, told: Told, lines: Lines) -> None:
    """Store values in [-1, 1] as int16."""
    source, target = operands[0], operands[1]
    for plane in range(target.planes):
        for index in range(rows(target)):
            for column in range(0, target.columns, LANES):
                value = _to_int16(load(row(source, plane, index), column))
                store_int16(row(target, plane, index), column, target.columns, value)


def widen(operands: Operands, told: Told, lines: Lines) -> None:
    source, target = operands[0], operands[1]
    for plane in range(target.planes):
        for index in range(rows(target)):
            for column in range(0, target.columns, LANES):
                value = load_int16(row(source, plane, index), column) * splat(1 / INT16_MAX)
                store(row(target, plane, index), column, target.columns, value)
