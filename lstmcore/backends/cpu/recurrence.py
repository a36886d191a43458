"""The LSTM along one axis. Its input product is a command of its own, over all steps at once."""

from lstmcore.backends.cpu.cells import advance, open_gates, retreat
from lstmcore.backends.cpu.moves import clear
from lstmcore.backends.cpu.operands import (
    Lines,
    Operand,
    Operands,
    Told,
    length,
    rows,
    scales,
    span,
    zeros,
)
from lstmcore.backends.cpu.products import add_outer, multiply
from lstmcore.backends.cpu.sweeps import Span
from lstmcore.backends.cpu.vectors import prefetch
from lstmcore.jit import helper
from lstmcore.plan.commands import CACHE_LINE, X

ROWS_AT_ONCE = 8  # Their gates stay in the first cache while they are worked on.


@helper
def _slab(operand: Operand, along_x: bool, plane: int, step: int) -> Span:
    """Return the rows of one step: a line each, or all of a plane."""
    return span(operand, plane, step) if along_x else span(operand, step, 0)


@helper
def _from(block: Span, index: int) -> Span:
    return block[0] + index * block[1], block[1]


@helper
def _fetch(block: Span, count: int, columns: int) -> None:
    for index in range(count):
        for offset in range(0, 4 * columns, CACHE_LINE):
            prefetch(block[0] + index * block[1] + offset)


def recur(operands: Operands, told: Told, lines: Lines) -> None:
    """Run over all steps. `gates` may be `sums`. Beyond a line's end the state is zero."""
    sums, gates, cells, h, weights = operands[0], operands[1], operands[2], operands[3], operands[4]
    along_x, size, back = told[0].axis == X, h.columns, 1 if told[0].reverse else -1
    steps, count = (h.steps, h.lines) if along_x else (h.planes, rows(h))
    factors = scales(weights) if told[0].exact else 0
    # These rows come next: the following step along x, the following tile along y.
    onward = count * (-back if along_x else 1)
    for plane in range(h.planes if along_x else 1):
        before = zeros(weights)
        for turn in range(steps):
            step = steps - 1 - turn if back > 0 else turn
            source, opened = _slab(sums, along_x, plane, step), _slab(gates, along_x, plane, step)
            cell, result = _slab(cells, along_x, plane, step), _slab(h, along_x, plane, step)
            if turn:
                state = _slab(h, along_x, plane, step + back)
                multiply(state, count, weights, source, opened, turn, _from(source, onward))
                source = opened
            for top in range(0, count, ROWS_AT_ONCE):
                some, gate = min(ROWS_AT_ONCE, count - top), _from(opened, top)
                _fetch(_from(cell, top + onward), some, size)
                open_gates(some, _from(source, top), gate, size, gates.columns, factors)
                _fetch(_from(result, top + onward), some, size)
                c, out = _from(cell, top), _from(result, top)
                advance(some, gate, _from(before, top), c, out, size, factors)
            for line in range(count if along_x else 0):
                if step >= length(lines[line], h.divisor):
                    clear(_from(cell, line)[0], size)
                    clear(_from(result, line)[0], size)
            before = cell


def recur_back(operands: Operands, told: Told, lines: Lines) -> None:
    """Run back over the steps, adding to `dh` on the way. `errors` may be `gates`."""
    gates, cells, h, errors = operands[0], operands[1], operands[2], operands[3]
    dh, carry, weights = operands[4], operands[5], operands[6]
    along_x, size, back = told[0].axis == X, h.columns, 1 if told[0].reverse else -1
    steps, count = (h.steps, h.lines) if along_x else (h.planes, rows(h))
    first, total = (h.first, h.total) if along_x else (0, steps)
    for plane in range(h.planes if along_x else 1):
        later, carried = zeros(weights), span(carry, plane, 0)
        for turn in range(steps):
            step = turn if back > 0 else steps - 1 - turn
            continues = 0 <= first + step + back < total  # It may, beyond a derivative window.
            opened, result = _slab(gates, along_x, plane, step), _slab(errors, along_x, plane, step)
            cell, change = _slab(cells, along_x, plane, step), _slab(dh, along_x, plane, step)
            before = _slab(cells, along_x, plane, step + back) if continues else zeros(weights)
            state = _slab(h, along_x, plane, step + back)  # The update reads it next.
            upcoming = _slab(cells, along_x, plane, step + 2 * back)
            for top in range(0, count, ROWS_AT_ONCE):
                some = min(ROWS_AT_ONCE, count - top)
                _fetch(_from(upcoming, top), some, size)
                _fetch(_from(state, top), some, size)
                retreat(
                    some,
                    _from(opened, top),
                    _from(cell, top),
                    _from(before, top),
                    _from(change, top),
                    _from(later, top),
                    _from(carried, top),
                    _from(result, top),
                    size,
                )
            later = carried
            for line in range(count if along_x else 0):
                if first + step >= length(lines[line], h.divisor):
                    clear(_from(result, line)[0], errors.columns)
                    clear(_from(carried, line)[0], size)
            if turn < steps - 1:
                earlier = _slab(dh, along_x, plane, step + back)
                ahead = _slab(gates, along_x, plane, step + back)
                multiply(result, count, weights, earlier, earlier, turn, ahead)
            if told[0].updates and continues:
                add_outer((state[0], state[1], 0), (result[0], result[1], 0), count, 1, operands[7])
