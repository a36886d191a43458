"""The LSTM that comes from the left and from above. One block walks through each line.

No stock model has it, so it is kept simple. `cpu/recurrence_2d.py` says how it treats padding.
"""

from lstmcore.backends.cuda.activations import logistic
from lstmcore.backends.cuda.cells import advance, load_gates, open_gates, retreat, store_gates
from lstmcore.backends.cuda.products import multiply_row
from lstmcore.backends.cuda.target import cuda, floats, helper, kernel
from lstmcore.backends.cuda.threads import ZERO, my_columns, operand, parameters, row
from lstmcore.backends.records import Operand
from lstmcore.plan.commands import X


@helper
def _at(view: Operand, y: int, x: int) -> int:
    return row(view, y, x * view.lines + cuda.blockIdx.x)


@helper
def _heeded(gates: int, unit: int, size: int, y: int, x: int, axis: int) -> tuple[int, int, int]:
    """Return which forget gate is the larger, and the y and x of that gate's neighbour."""
    has_both = (y if axis == X else x) > 0
    second = has_both and floats(gates)[2 * size + unit] < floats(gates)[4 * size + unit]
    from_left = (axis == X) != second
    return 4 if second else 2, y if from_left else y - 1, x - 1 if from_left else x


@kernel
def recur_2d(operands: int, told: int, lines: int, scratch: int) -> None:
    sums, gates, cells = operand(operands, 0), operand(operands, 1), operand(operands, 2)
    h, axis = operand(operands, 3), parameters(told, 0).axis
    from_left, from_above, size = operand(operands, 4), operand(operands, 5), h.columns
    for y in range(h.planes):
        for x in range(h.steps):
            opened = _at(gates, y, x)
            multiply_row(_at(h, y - 1, x) if y else 0, from_above, _at(sums, y, x), opened)
            multiply_row(_at(h, y, x - 1) if x else 0, from_left, opened, opened)
            for unit in my_columns(size):
                g, i, f, o = open_gates(load_gates(opened, unit, size))
                store_gates(opened, unit, size, (g, i, f, o))
                floats(opened)[4 * size + unit] = logistic(floats(opened)[4 * size + unit])
                gate, plane, step = _heeded(opened, unit, size, y, x, axis)
                before = floats(_at(cells, plane, step))[unit] if min(plane, step) >= 0 else ZERO
                state, output = advance((g, i, floats(opened)[gate * size + unit], o), before)
                floats(_at(cells, y, x))[unit], floats(_at(h, y, x))[unit] = state, output
            cuda.syncthreads()


@kernel
def recur_2d_back(operands: int, told: int, lines: int, scratch: int) -> None:
    """Run back from the bottom right corner, adding to `dh`. `errors` may be `gates`."""
    gates, cells, errors = operand(operands, 0), operand(operands, 1), operand(operands, 2)
    dh, dc, axis = operand(operands, 3), operand(operands, 4), parameters(told, 0).axis
    from_left, from_above, size = operand(operands, 5), operand(operands, 6), dh.columns
    for y in range(dh.planes):
        for x in range(dh.steps):
            for unit in my_columns(size):
                floats(_at(dc, y, x))[unit] = ZERO
    for y in range(dh.planes - 1, -1, -1):
        for x in range(dh.steps - 1, -1, -1):
            opened, error = _at(gates, y, x), _at(errors, y, x)
            for unit in my_columns(size):
                gate, plane, step = _heeded(opened, unit, size, y, dh.first + x, axis)
                exists, step = min(plane, step) >= 0, step - dh.first
                before = floats(_at(cells, plane, step))[unit] if exists else ZERO
                g, i, _, o = load_gates(opened, unit, size)
                heeded = g, i, floats(opened)[gate * size + unit], o
                state, change = floats(_at(cells, y, x))[unit], floats(_at(dh, y, x))[unit]
                later = floats(_at(dc, y, x))[unit]
                (dg, di, df, do), carried = retreat(heeded, state, before, change, later)
                store_gates(error, unit, size, (dg, di, ZERO, do))
                floats(error)[4 * size + unit] = ZERO
                floats(error)[gate * size + unit] = df
                if exists and step >= 0:
                    floats(_at(dc, plane, step))[unit] += carried
            cuda.syncthreads()
            if x:
                multiply_row(error, from_left, _at(dh, y, x - 1), _at(dh, y, x - 1))
            if y:
                multiply_row(error, from_above, _at(dh, y - 1, x), _at(dh, y - 1, x))
