"""Kernels that only move values. Each does what its namesake in `cpu/moves.py` does."""

from numpy import float32, int16

from lstmcore.backends.cpu.moves import INT16_MAX
from lstmcore.backends.cuda.activations import clamp
from lstmcore.backends.cuda.target import floats, helper, int16s, kernel
from lstmcore.backends.cuda.threads import (
    HALF,
    ONE,
    ZERO,
    length,
    line_at,
    my_columns,
    my_plane,
    my_rows,
    operand,
    parameters,
    row,
    values,
)
from lstmcore.backends.records import Operand
from lstmcore.plan.commands import Parameters, X


@helper
def _move(source: int, target: int, columns: int, accumulates: int) -> None:
    for column in my_columns(columns):
        value = floats(source)[column]
        floats(target)[column] = floats(target)[column] + value if accumulates else value


@kernel
def accept(operands: int, told: int, lines: int, scratch: int) -> None:
    image, y = operand(operands, 0), my_plane()
    for index in my_rows(image):
        x, number = divmod(index, image.lines)
        line = line_at(lines, number)
        pixel = floats(line.pixels + 4 * image.columns * (y * line.width + x))
        for column in my_columns(image.columns):
            values(image, y, index)[column] = pixel[column] if x < line.width else ZERO


@kernel
def zero(operands: int, told: int, lines: int, scratch: int) -> None:
    target = operand(operands, 0)
    for index in my_rows(target):
        for column in my_columns(target.columns):
            values(target, my_plane(), index)[column] = ZERO


@kernel
def add(operands: int, told: int, lines: int, scratch: int) -> None:
    source, target, y = operand(operands, 0), operand(operands, 1), my_plane()
    accumulates = parameters(told, 0).accumulates
    for index in my_rows(target):
        _move(row(source, y, index), row(target, y, index), target.columns, accumulates)


@kernel
def gather(operands: int, told: int, lines: int, scratch: int) -> None:
    how, plane = parameters(told, 0), my_plane()
    target = operand(operands, how.sources)
    for number in range(how.sources):
        source, at_end = operand(operands, number), how.at_end >> number & 1
        y = plane - at_end * (target.planes - source.planes)
        for index in my_rows(target):
            x = index - at_end * (target.steps - source.steps) * target.lines
            if 0 <= y < source.planes and 0 <= x < source.steps * source.lines:
                _move(row(source, y, x), row(target, plane, index), target.columns, 1)


@kernel
def mirror(operands: int, told: int, lines: int, scratch: int) -> None:
    source, target, plane = operand(operands, 0), operand(operands, 1), my_plane()
    along_x = parameters(told, 0).axis == X
    y = plane if along_x else target.planes - 1 - plane
    for index in my_rows(target):
        step, line = divmod(index, target.lines)
        width = length(lines, line, target.divisor)
        x = width - 1 - step if along_x and step < width else step
        _move(row(source, y, x * target.lines + line), row(target, plane, index), target.columns, 0)


@helper
def place_in_tile(image: Operand, plane: int, index: int, place: int, tile: Parameters) -> int:
    """Return the address in `image` of a place in the tile that gives this plane and row."""
    step, line = divmod(index, image.lines)
    dx, dy = divmod(place, tile.height)
    return row(image, plane * tile.height + dy, (step * tile.width + dx) * image.lines + line)


@helper
def _move_tiles(image: Operand, tiles: Operand, tile: Parameters, into_tiles: bool) -> None:
    for index in my_rows(tiles):
        for place in range(tile.width * tile.height):
            pixel = place_in_tile(image, my_plane(), index, place, tile)
            part = row(tiles, my_plane(), index) + 4 * image.columns * place
            _move(pixel if into_tiles else part, part if into_tiles else pixel, image.columns, 0)


@kernel
def fold(operands: int, told: int, lines: int, scratch: int) -> None:
    _move_tiles(operand(operands, 0), operand(operands, 1), parameters(told, 0), True)


@kernel
def fold_back(operands: int, told: int, lines: int, scratch: int) -> None:
    _move_tiles(operand(operands, 1), operand(operands, 0), parameters(told, 0), False)


@kernel
def narrow(operands: int, told: int, lines: int, scratch: int) -> None:
    source, target, y = operand(operands, 0), operand(operands, 1), my_plane()
    for index in my_rows(target):
        for column in my_columns(target.columns):
            value = clamp(values(source, y, index)[column], -ONE, ONE) * float32(INT16_MAX)
            int16s(row(target, y, index))[column] = int16(value + (-HALF if value < ZERO else HALF))


@kernel
def widen(operands: int, told: int, lines: int, scratch: int) -> None:
    source, target, y = operand(operands, 0), operand(operands, 1), my_plane()
    for index in my_rows(target):
        for column in my_columns(target.columns):
            whole = int16s(row(source, y, index))[column]
            values(target, y, index)[column] = float32(whole) * float32(1 / INT16_MAX)
