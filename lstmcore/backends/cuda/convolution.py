"""Kernels around a convolution's product: border noise and patches."""

from numpy import int64, uint64

from lstmcore.backends.borders import inside
from lstmcore.backends.cpu.generators import LCG_FACTOR, LCG_INCREMENT, MINSTD_MODULUS
from lstmcore.backends.cuda.target import cuda, helper, kernel, uint64s
from lstmcore.backends.cuda.threads import (
    ZERO,
    length,
    line_at,
    my_columns,
    my_plane,
    my_rows,
    operand,
    parameters,
    values,
)

_inside = helper(inside)


@kernel
def noise(operands: int, told: int, lines: int, scratch: int) -> None:
    """One thread draws for each line, with the generator that training uses."""
    target, how, line = operand(operands, 0), parameters(told, 0), cuda.blockIdx.x
    if cuda.threadIdx.x:
        return
    width, generator = length(lines, line, how.divisor), uint64s(line_at(lines, line).noise)
    high = _inside(how.planes, how.planes, how.height // 2)
    wide, state = _inside(width, width, how.width // 2), generator[0]
    for index in range(how.depth * (how.planes * width * how.height * how.width - high * wide)):
        state = state * uint64(LCG_FACTOR) + uint64(LCG_INCREMENT)
        value = int64(state >> uint64(33)) * (2 / MINSTD_MODULUS) - 1
        values(target, 0, index * target.lines + line)[0] = value
    generator[0] = state


@kernel
def patches(operands: int, told: int, lines: int, scratch: int) -> None:
    """Threads go along the image's depth, and each fills in its part of a whole window."""
    image, draws, target = operand(operands, 0), operand(operands, 1), operand(operands, 2)
    high, wide = parameters(told, 0).height, parameters(told, 0).width
    y, depth, count = my_plane(), image.columns, image.lines
    above = _inside(y, image.planes, high // 2)
    here = _inside(y + 1, image.planes, high // 2) - above
    for index in my_rows(target):
        x, line = divmod(index, count)
        size, patch = length(lines, line, image.divisor), values(target, y, index)
        inner = above * _inside(size, size, wide // 2) + here * _inside(x, size, wide // 2)
        for channel in my_columns(depth):
            drawn = depth * ((y * size + x) * high * wide - inner) + channel
            for dx in range(wide):
                for dy in range(high):
                    plane, step, value = y + dy - high // 2, x + dx - wide // 2, ZERO
                    if 0 <= plane < image.planes and 0 <= step < size:
                        value = values(image, plane, step * count + line)[channel]
                    elif x < size:
                        value = values(draws, 0, drawn * count + line)[0]
                        drawn += depth
                    patch[depth * (dx * high + dy) + channel] = value


@kernel
def patches_back(operands: int, told: int, lines: int, scratch: int) -> None:
    """Each position collects its derivative from the windows that hold it."""
    errors, image, y = operand(operands, 0), operand(operands, 1), my_plane()
    high, wide = parameters(told, 0).height, parameters(told, 0).width
    for index in my_rows(image):
        x, line = divmod(index, image.lines)
        size = length(lines, line, image.divisor)
        for channel in my_columns(image.columns if x < size else 0):
            total = ZERO
            for dx in range(wide):
                for dy in range(high):
                    plane, step = y - dy + high // 2, x - dx + wide // 2
                    if 0 <= plane < errors.planes and 0 <= step < size:
                        patch = values(errors, plane, step * image.lines + line)
                        total += patch[image.columns * (dx * high + dy) + channel]
            values(image, y, index)[channel] += total
