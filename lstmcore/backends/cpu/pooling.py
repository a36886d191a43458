"""Max-pooling. The places of a tile are numbered column by column."""

from lstmcore.backends.cpu.moves import clear
from lstmcore.backends.cpu.operands import Lines, Operand, Operands, Told, bias, row, rows
from lstmcore.backends.cpu.products import add_rows
from lstmcore.backends.cpu.target import LANES
from lstmcore.backends.cpu.vectors import (
    SCRATCH_BYTES,
    floats,
    fma,
    formula,
    int16s,
    load,
    load_int16,
    scratch,
    splat,
    store,
    store_int16,
)
from lstmcore.jit import helper
from lstmcore.plan.commands import Parameters

Part = tuple[int, int, int]  # the first channel, how many, and the first column of their inputs

_SUMS = 16  # of one channel, at a time: whole vectors, and enough for a grey 3 x 3 window
_CHANNELS = SCRATCH_BYTES // (4 * _SUMS)

_compete = formula(2)(
    lambda best, winner, value, place: (value.at_least(best), place.where(value > best, winner))
)
_if_winner = formula()(lambda value, winner, place: value.where(abs(winner - place) < 0.5, 0))


def pool(operands: Operands, told: Told, lines: Lines) -> None:
    """Keep the largest value of each tile, and the first place that has it."""
    image, result, winners = operands[0], operands[1], operands[2]
    height, width, count, depth = told[0].height, told[0].width, image.lines, image.columns
    for plane in range(result.planes):
        for step in range(result.steps):
            for line in range(count):
                corner = row(image, plane * height, step * width * count + line)
                for column in range(0, depth, LANES):
                    best, winner, place = load(corner, column), splat(0.0), splat(0.0)
                    for dx in range(width):
                        for dy in range(height):
                            source = corner + dx * count * image.stride + dy * image.plane_stride
                            best, winner = _compete(best, winner, load(source, column), place)
                            place = place + splat(1.0)
                    store(row(result, plane, step * count + line), column, depth, best)
                    store_int16(row(winners, plane, step * count + line), column, depth, winner)


def pool_back(operands: Operands, told: Told, lines: Lines) -> None:
    """Give each tile's derivative to its winner, and zero to the other places."""
    errors, winners, image = operands[0], operands[1], operands[2]
    height, width, count, depth = told[0].height, told[0].width, image.lines, image.columns
    for plane in range(errors.planes):
        for step in range(errors.steps):
            for line in range(count):
                corner = row(image, plane * height, step * width * count + line)
                for column in range(0, depth, LANES):
                    error = load(row(errors, plane, step * count + line), column)
                    winner = load_int16(row(winners, plane, step * count + line), column)
                    place = splat(0.0)
                    for dx in range(width):
                        for dy in range(height):
                            target = corner + dx * count * image.stride + dy * image.plane_stride
                            store(target, column, depth, _if_winner(error, winner, place))
                            place = place + splat(1.0)


@helper
def _add_winners(
    x: Operand, errors: Operand, winners: Operand, tile: Parameters, part: Part, sums: int
) -> None:
    """Add each channel's derivative times its winner's row of x to that channel's `sums`."""
    first, channels, left = part
    height, width, count = tile.height, tile.width, x.lines
    inverse = (1 << 32) // height + 1  # to divide by
    across = count * x.stride - height * x.plane_stride
    for plane in range(errors.planes):
        for step in range(errors.steps):
            for line in range(count):
                corner = row(x, plane * height, step * width * count + line) + 4 * left
                error = floats(row(errors, plane, step * count + line) + 4 * first)
                winner = int16s(row(winners, plane, step * count + line) + 2 * first)
                for channel in range(channels):
                    place, own = winner[channel], sums + 4 * _SUMS * channel
                    source = corner + place * x.plane_stride + (place * inverse >> 32) * across
                    for column in range(0, _SUMS, LANES):
                        value = fma(load(source, column), error[channel], load(own, column))
                        store(own, column, _SUMS, value)


def update_winners(operands: Operands, told: Told, lines: Lines) -> None:
    """Do `pool_back` and the `update` of the layer before it, on the winners' rows alone."""
    x, errors, winners, gradient = operands[0], operands[1], operands[2], operands[3]
    all_errors, sums = (errors.address, errors.stride, errors.plane_stride), scratch()
    add_rows(all_errors, rows(errors), errors.planes, bias(gradient), errors.columns)
    for first in range(0, errors.columns, _CHANNELS):
        channels = min(_CHANNELS, errors.columns - first)
        for left in range(0, x.columns, _SUMS):
            clear(sums, channels * _SUMS)
            _add_winners(x, errors, winners, told[0], (first, channels, left), sums)
            for column in range(min(_SUMS, x.columns - left)):
                weights = floats(row(gradient, 0, left + column) + 4 * first)
                for channel in range(channels):
                    weights[channel] += floats(sums)[channel * _SUMS + column]
