"""Max-pooling. The places of a tile are numbered column by column."""

from collections.abc import Sequence

from lstmcore.backends.cuda.moves import place_in_tile
from lstmcore.backends.cuda.products import adding_parts
from lstmcore.backends.cuda.target import BLOCKS, cuda, floats, int16s, kernel
from lstmcore.backends.cuda.threads import (
    ONE,
    THREADS,
    ZERO,
    Launch,
    my_columns,
    my_plane,
    my_rows,
    operand,
    parameters,
    row,
    values,
)
from lstmcore.backends.records import Operand
from lstmcore.plan.commands import Parameters


@kernel
def pool(operands: int, told: int, lines: int, scratch: int) -> None:
    image, result, winners = operand(operands, 0), operand(operands, 1), operand(operands, 2)
    tile, y = parameters(told, 0), my_plane()
    for index in my_rows(result):
        for column in my_columns(result.columns):
            best, winner = ZERO, 0
            for place in range(tile.width * tile.height):
                value = floats(place_in_tile(image, y, index, place, tile))[column]
                if not place or value > best:
                    best, winner = value, place
            values(result, y, index)[column] = best
            int16s(row(winners, y, index))[column] = winner


@kernel
def pool_back(operands: int, told: int, lines: int, scratch: int) -> None:
    errors, winners, image = operand(operands, 0), operand(operands, 1), operand(operands, 2)
    tile, y = parameters(told, 0), my_plane()
    for index in my_rows(errors):
        for column in my_columns(errors.columns):
            error, winner = values(errors, y, index)[column], int16s(row(winners, y, index))[column]
            for place in range(tile.width * tile.height):
                target = floats(place_in_tile(image, y, index, place, tile))
                target[column] = error if place == winner else ZERO


def update_winners(operands: Sequence[Operand], how: Parameters) -> list[Launch]:
    _, errors, _, gradient = operands
    parts = min(errors.steps * errors.lines, max(BLOCKS // errors.planes, 1))
    summing = Launch(_sum_winners, (parts, errors.planes), (THREADS,))
    return adding_parts(summing, parts * errors.planes, gradient)


@kernel
def _sum_winners(operands: int, told: int, lines: int, scratch: int) -> None:
    """Each thread sums for one weight, over its block's rows."""
    x, errors, winners = operand(operands, 0), operand(operands, 1), operand(operands, 2)
    tile, y, weights = parameters(told, 0), my_plane(), (x.columns + 1) * errors.columns
    part = floats(scratch + 4 * weights * (y * cuda.gridDim.x + cuda.blockIdx.x))
    for weight in my_columns(weights):
        source, channel = divmod(weight, errors.columns)
        total = ZERO
        for index in my_rows(errors):
            patch = floats(
                place_in_tile(x, y, index, int16s(row(winners, y, index))[channel], tile)
            )
            value = patch[source] if source < x.columns else ONE
            total += value * values(errors, y, index)[channel]
        part[weight] = total
