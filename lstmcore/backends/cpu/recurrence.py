"""The LSTM along one axis. Its input product is a command of its own, over all steps at once."""

from lstmcore.backends.cpu.cells import advance, open_gates, retreat
from lstmcore.backends.cpu.moves import clear
from lstmcore.backends.cpu.operands import Lines, Operand, Operands, Told, length, row, rows, scales
from lstmcore.backends.cpu.products import add_outer, multiply
from lstmcore.backends.cpu.vectors import prefetch
from lstmcore.jit import helper
from lstmcore.plan.commands import CACHE_LINE, X


@helper
def _slab(operand: Operand, along_x: bool, plane: int, step: int) -> tuple[int, int]:
    """Return address and stride of the rows of one step: a line each, or all of a plane."""
    if along_x:
        return row(operand, plane, step * operand.lines), operand.stride
    return row(operand, step, 0), operand.stride


@helper
def _fetch(address: int, columns: int) -> None:
    for offset in range(0, 4 * columns, CACHE_LINE):
        prefetch(address + offset)


def recur(operands: Operands, told: Told, lines: Lines) -> None:
    """Run over all steps. `gates` may be `sums`. Beyond a line's end the state is zero."""
    sums, gates, cells, h, weights = operands[0], operands[1], operands[2], operands[3], operands[4]
    along_x, size, back = told[0].axis == X, h.columns, 1 if told[0].reverse else -1
    steps, count = (h.steps, h.lines) if along_x else (h.planes, rows(h))
    factors = scales(weights) if told[0].exact else 0
    for plane in range(h.planes if along_x else 1):
        for turn in range(steps):
            step = steps - 1 - turn if back > 0 else turn
            source, opened = _slab(sums, along_x, plane, step), _slab(gates, along_x, plane, step)
            cell, result = _slab(cells, along_x, plane, step)[0], _slab(h, along_x, plane, step)[0]
            before = _slab(cells, along_x, plane, step + back)[0]
            # These rows come next: the following step along x, the following tile along y.
            onward = count * (-back if along_x else 1)
            if turn:
                ahead = (source[0] + onward * sums.stride, sums.stride)
                state = _slab(h, along_x, plane, step + back)
                multiply(state, count, weights, source, opened, turn, ahead)
                source = opened
            for index in range(count):
                _fetch(cell + (index + onward) * cells.stride, size)
                _fetch(result + (index + onward) * h.stride, size)
                gate = opened[0] + index * gates.stride
                open_gates(source[0] + index * source[1], gate, size, gates.columns, factors)
            for index in range(count):
                c, out = cell + index * cells.stride, result + index * h.stride
                if along_x and step >= length(lines[index], h.divisor):
                    clear(c, size)
                    clear(out, size)
                else:
                    earlier = before + index * cells.stride if turn else 0
                    advance(opened[0] + index * gates.stride, earlier, c, out, size, factors)


def recur_back(operands: Operands, told: Told, lines: Lines) -> None:
    """Run back over the steps, adding to `dh` on the way. `errors` may be `gates`."""
    gates, cells, h, errors = operands[0], operands[1], operands[2], operands[3]
    dh, carry, weights = operands[4], operands[5], operands[6]
    along_x, size, back = told[0].axis == X, h.columns, 1 if told[0].reverse else -1
    steps, count = (h.steps, h.lines) if along_x else (h.planes, rows(h))
    first, total = (h.first, h.total) if along_x else (0, steps)
    for plane in range(h.planes if along_x else 1):
        carried = row(carry, plane, 0)
        for turn in range(steps):
            step = turn if back > 0 else steps - 1 - turn
            continues = 0 <= first + step + back < total  # It may, beyond a derivative window.
            opened, result = (
                _slab(gates, along_x, plane, step)[0],
                _slab(errors, along_x, plane, step),
            )
            cell, change = _slab(cells, along_x, plane, step)[0], _slab(dh, along_x, plane, step)[0]
            before = _slab(cells, along_x, plane, step + back)[0]
            output = _slab(h, along_x, plane, step + back)[0]  # The update reads it next.
            for index in range(count):
                error, dc = result[0] + index * errors.stride, carried + index * carry.stride
                if along_x and first + step >= length(lines[index], h.divisor):
                    clear(error, errors.columns)
                    clear(dc, size)
                    continue
                _fetch(2 * before - cell + index * cells.stride, size)  # two steps on
                _fetch(output + index * h.stride, size)
                retreat(
                    opened + index * gates.stride,
                    cell + index * cells.stride,
                    before + index * cells.stride if continues else 0,
                    change + index * dh.stride,
                    dc if turn else 0,
                    dc,
                    error,
                    size,
                )
            if turn < steps - 1:
                earlier = _slab(dh, along_x, plane, step + back)
                ahead = _slab(gates, along_x, plane, step + back)
                multiply(result, count, weights, earlier, earlier, turn, ahead)
            if told[0].updates and continues:
                state = _slab(h, along_x, plane, step + back)
                add_outer((state[0], state[1], 0), (result[0], result[1], 0), count, 1, operands[7])
