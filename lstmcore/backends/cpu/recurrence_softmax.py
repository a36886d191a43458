"""The LSTM that ends in the output softmax and is fed its own last prediction.

It runs left to right on one plane, so padding comes after every real step and needs no mask.
"""

from lstmcore.backends.cpu import activations, functions
from lstmcore.backends.cpu.cells import advance, open_gates, retreat
from lstmcore.backends.cpu.operands import Lines, Operands, Told, bias, row, scales, span, zeros
from lstmcore.backends.cpu.products import NOTHING, multiply
from lstmcore.backends.cpu.target import LANES
from lstmcore.backends.cpu.vectors import floats, formula, load, store
from lstmcore.jit import helper

_requantised = formula()(activations.requantised)


@helper
def _feed_back(
    probabilities: int, classes: int, target: int, size: int, binary: int, exact: int
) -> None:
    if binary:
        winner = 0
        for code in range(classes):
            if floats(probabilities)[code] > floats(probabilities)[winner]:
                winner = code
        for bit in range(size):
            floats(target)[bit] = (winner >> bit & 1) * (functions.INT8_MAX if exact else 1.0)
    else:
        for code in range(0, size, LANES):
            store(target, code, size, _requantised(load(probabilities, code), exact))


def recur_softmax(operands: Operands, told: Told, lines: Lines) -> None:
    sums, gates, cells, h, feedback = (
        operands[0],
        operands[1],
        operands[2],
        operands[3],
        operands[4],
    )
    result, from_feedback, from_h, head = operands[5], operands[6], operands[7], operands[8]
    size, count, classes, exact = h.columns, h.lines, result.columns, told[0].exact
    for step in range(h.steps):
        source, opened = span(sums, 0, step), span(gates, 0, step)
        if step:
            multiply(
                span(feedback, 0, step - 1), count, from_feedback, source, opened, step, NOTHING
            )
            multiply(span(h, 0, step - 1), count, from_h, opened, opened, step, NOTHING)
            source = opened
        before = span(cells, 0, step - 1) if step else zeros(from_h)
        open_gates(count, source, opened, size, 4 * size, scales(from_h) * exact)
        advance(count, opened, before, span(cells, 0, step), span(h, 0, step), size, exact)
        multiply(
            span(h, 0, step), count, head, (bias(head), 0), span(result, 0, step), step, NOTHING
        )
        for index in range(step * count, (step + 1) * count):
            scores = row(result, 0, index)
            if exact:
                activations.rescale(scores, scores, scales(head), classes)
            activations.softmax_row(scores, scores, classes)
            _feed_back(
                scores, classes, row(feedback, 0, index), feedback.columns, told[0].binary, exact
            )


def recur_softmax_back(operands: Operands, told: Told, lines: Lines) -> None:
    """Run back, adding to the scores' derivative what returns through the feedback."""
    gates, cells, y, errors, d_scores = (
        operands[0],
        operands[1],
        operands[2],
        operands[3],
        operands[4],
    )
    dh, d_feedback, carry = operands[5], operands[6], operands[7]
    from_feedback, from_h, head = operands[8], operands[9], operands[10]
    size, count = dh.columns, dh.lines
    for step in range(dh.steps - 1, -1, -1):
        later, change = step < dh.steps - 1, span(dh, 0, step)
        if later and not told[0].binary:  # The winner's bits have no derivative.
            nothing, fed = zeros(from_feedback), span(d_feedback, 0, step)
            multiply(span(errors, 0, step + 1), count, from_feedback, nothing, fed, step, NOTHING)
            for index in range(step * count, (step + 1) * count):
                back, scores = row(d_feedback, 0, index), row(d_scores, 0, index)
                activations.softmax_row_back(row(y, 0, index), back, scores, y.columns, 1)
        multiply(span(d_scores, 0, step), count, head, zeros(head), change, step, NOTHING)
        if later:
            multiply(span(errors, 0, step + 1), count, from_h, change, change, step, NOTHING)
        before = span(cells, 0, step - 1) if dh.first + step else zeros(from_h)
        gate, cell, dc = span(gates, 0, step), span(cells, 0, step), span(carry, 0, 0)
        carried = dc if later else zeros(from_h)
        retreat(count, gate, cell, before, change, carried, dc, span(errors, 0, step), size)
