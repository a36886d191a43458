"""The LSTM that is fed its own last prediction. One block walks through each line.

No stock model has it, so it is kept simple.
"""

from numpy import float32

from lstmcore.backends.cuda.activations import softmax_row, softmax_row_back
from lstmcore.backends.cuda.cells import advance, load_gates, open_gates, retreat, store_gates
from lstmcore.backends.cuda.products import multiply_row
from lstmcore.backends.cuda.target import WARP, cuda, floats, helper, kernel
from lstmcore.backends.cuda.threads import ZERO, my_columns, operand, parameters, row
from lstmcore.backends.records import Operand


@helper
def _at(view: Operand, step: int) -> int:
    return row(view, 0, step * view.lines + cuda.blockIdx.x)


@helper
def _feed_back(probabilities: int, classes: int, target: int, size: int, binary: int) -> None:
    given, winner = floats(probabilities), 0
    for code in range(classes if binary else 0):
        winner = code if given[code] > given[winner] else winner
    for column in my_columns(size):
        floats(target)[column] = float32(winner >> column & 1) if binary else given[column]


@kernel
def recur_softmax(operands: int, told: int, lines: int, scratch: int) -> None:
    sums, gates, cells = operand(operands, 0), operand(operands, 1), operand(operands, 2)
    h, feedback, result = operand(operands, 3), operand(operands, 4), operand(operands, 5)
    from_feedback, from_h, head = operand(operands, 6), operand(operands, 7), operand(operands, 8)
    size, classes, binary = h.columns, result.columns, parameters(told, 0).binary
    for step in range(h.steps):
        opened, scores = _at(gates, step), _at(result, step)
        multiply_row(_at(feedback, step - 1) if step else 0, from_feedback, _at(sums, step), opened)
        multiply_row(_at(h, step - 1) if step else 0, from_h, opened, opened)
        for unit in my_columns(size):
            four = open_gates(load_gates(opened, unit, size))
            store_gates(opened, unit, size, four)
            state, output = advance(four, floats(_at(cells, step - 1))[unit] if step else ZERO)
            floats(_at(cells, step))[unit], floats(_at(h, step))[unit] = state, output
        cuda.syncthreads()
        multiply_row(_at(h, step), head, head.address + head.plane_stride, scores)
        if cuda.threadIdx.x < WARP:
            softmax_row(scores, scores, classes)
        cuda.syncthreads()
        _feed_back(scores, classes, _at(feedback, step), feedback.columns, binary)
        cuda.syncthreads()


@kernel
def recur_softmax_back(operands: int, told: int, lines: int, scratch: int) -> None:
    """Run back, adding to the scores' derivative what returns through the feedback."""
    gates, cells, y = operand(operands, 0), operand(operands, 1), operand(operands, 2)
    errors, d_scores, dh = operand(operands, 3), operand(operands, 4), operand(operands, 5)
    d_feedback, carry = operand(operands, 6), floats(_at(operand(operands, 7), 0))
    from_feedback, from_h, head = operand(operands, 8), operand(operands, 9), operand(operands, 10)
    size, binary = dh.columns, parameters(told, 0).binary
    for step in range(dh.steps - 1, -1, -1):
        later, change, scores = step < dh.steps - 1, _at(dh, step), _at(d_scores, step)
        if later and not binary:  # The winner's bits have no derivative.
            multiply_row(_at(errors, step + 1), from_feedback, 0, _at(d_feedback, step))
            if cuda.threadIdx.x < WARP:
                softmax_row_back(_at(y, step), _at(d_feedback, step), scores, y.columns, True)
            cuda.syncthreads()
        multiply_row(scores, head, 0, change)
        multiply_row(_at(errors, step + 1) if later else 0, from_h, change, change)
        for unit in my_columns(size):
            four, state = load_gates(_at(gates, step), unit, size), floats(_at(cells, step))[unit]
            before = floats(_at(cells, step - 1))[unit] if dh.first + step else ZERO
            dc = carry[unit] if later else ZERO
            changes, carry[unit] = retreat(four, state, before, floats(change)[unit], dc)
            store_gates(_at(errors, step), unit, size, changes)
        cuda.syncthreads()
