"""The LSTM along one axis. Its input product is a command of its own, over all steps at once."""

from lstmcore.backends.cpu.cells import advance, open_gates, retreat
from lstmcore.backends.cpu.moves import clear
from lstmcore.backends.cpu.operands import Lines, Operand, Operands, Told, length, row, rows, scales
from lstmcore.backends.cpu.products import add_outer, multiply
from lstmcore.jit import helper
from lstmcore.plan.commands import X


@helper
def _slab(operand: Operand, along_x: bool, plane: int, step: int) -> tuple[int, int]:
    """Return address and stride of the rows of one step: a line each, or all of a plane."""
    if along_x:
        return row(operand, plane, step * operand.lines), operand.stride
    return row(operand, step, 0), operand.stride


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
            if turn:
                multiply(
                    _slab(h, along_x, plane, step + back), count, weights, source, opened, turn
                )
                source = opened
            cell, result = _slab(cells, along_x, plane, step)[0], _slab(h, along_x, plane, step)[0]
            before = _slab(cells, along_x, plane, step + back)[0]
            for index in range(count):
                state, out = cell + index * cells.stride, result + index * h.stride
                if along_x and step >= length(lines[index], h.divisor):
                    clear(state, size)
                    clear(out, size)
                    continue
                gate = opened[0] + index * gates.stride
                open_gates(source[0] + index * source[1], gate, size, gates.columns, factors)
                advance(
                    gate, before + index * cells.stride if turn else 0, state, out, size, factors
                )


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
            for index in range(count):
                error, dc = result[0] + index * errors.stride, carried + index * carry.stride
                if along_x and first + step >= length(lines[index], h.divisor):
                    clear(error, errors.columns)
                    clear(dc, size)
                    continue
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
                multiply(result, count, weights, earlier, earlier, turn)
            if told[0].updates and continues:
                state = _slab(h, along_x, plane, step + back)
                add_outer((state[0], state[1], 0), (result[0], result[1], 0), count, 1, operands[7])
