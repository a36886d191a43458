"""One step of an LSTM cell on a block of rows, forward and backward.

A row of gates holds candidate, input, forget and output, each `size` wide; a 2-D LSTM adds a
second forget gate.
"""

from lstmcore.backends.cpu import functions
from lstmcore.backends.cpu.sweeps import Span, sweep
from lstmcore.backends.cpu.vectors import Lanes, scratch
from lstmcore.jit import helper

STATE_LIMIT = 100.0


def state(g: Lanes, i: Lanes, f: Lanes, before: Lanes) -> Lanes:
    return (f * before + g * i).clamp(-STATE_LIMIT, STATE_LIMIT)


def derive(
    g: Lanes, i: Lanes, f: Lanes, o: Lanes, c: Lanes, before: Lanes, dh: Lanes, dc: Lanes
) -> tuple[Lanes, ...]:
    """Return the derivatives of the four gates' sums, and of the state before."""
    squashed = functions.tanh(c)
    dc = (dh * o).fma((-squashed).fma(squashed, 1), dc).where(abs(c) < STATE_LIMIT, 0)
    through_input, carried = dc * i, dc * f
    return (
        through_input * (-g).fma(g, 1),
        through_input * (-g).fma(i, g),
        carried * (-before).fma(f, before),
        dh * squashed * (-o).fma(o, o),
        carried,
    )


_tanh, _logistic = sweep(functions.tanh), sweep(functions.logistic)
_scaled = sweep(lambda sums, scale: (sums * scale, functions.table_index(sums * scale)))
_exact_tanh, _exact_logistic = sweep(functions.table_tanh), sweep(functions.table_logistic)
_state, _derive = sweep(state), sweep(derive)
_output = sweep(lambda o, c: functions.tanh(c) * o)
_table_index = sweep(functions.table_index)
_exact_output = sweep(lambda o, c, index: functions.to_int8(functions.table_tanh(c, index) * o))


@helper
def gate(gates: Span, number: int, size: int) -> Span:
    return gates[0] + 4 * number * size, gates[1]


@helper
def four_gates(gates: Span, size: int) -> tuple[Span, Span, Span, Span]:
    return gates, gate(gates, 1, size), gate(gates, 2, size), gate(gates, 3, size)


@helper
def open_gates(count: int, sums: Span, gates: Span, size: int, columns: int, factors: int) -> None:
    """Activate rows of sums. `factors` is the address of the 8-bit scales, or 0."""
    if factors:
        indexes = scratch(), 0
        for index in range(count):
            source, row = (sums[0] + index * sums[1], 0), (gates[0] + index * gates[1], 0)
            others = gate(row, 1, size)
            _scaled(1, columns, (source, (factors, 0)), (row, indexes))
            _exact_tanh(1, size, (row, indexes), (row,))
            _exact_logistic(1, columns - size, (others, gate(indexes, 1, size)), (others,))
    else:
        _tanh(count, size, (sums,), (gates,))
        _logistic(count, columns - size, (gate(sums, 1, size),), (gate(gates, 1, size),))


@helper
def give_output(count: int, gates: Span, cells: Span, h: Span, size: int, exact: int) -> None:
    if exact:
        _table_index(count, size, (cells,), (h,))
        _exact_output(count, size, (gate(gates, 3, size), cells, h), (h,))
    else:
        _output(count, size, (gate(gates, 3, size), cells), (h,))


@helper
def advance(
    count: int, gates: Span, before: Span, cells: Span, h: Span, size: int, exact: int
) -> None:
    """Compute the state and the output from open gates."""
    g, i, f, _ = four_gates(gates, size)
    _state(count, size, (g, i, f, before), (cells,))
    give_output(count, gates, cells, h, size, exact)


@helper
def retreat(
    count: int,
    gates: Span,
    cells: Span,
    before: Span,
    dh: Span,
    later: Span,
    carry: Span,
    errors: Span,
    size: int,
) -> None:
    """Write the sums' derivatives to `errors`, which may be `gates`.

    `later` is the derivative of this state from the step after, and `carry` receives that of the
    state before; they may be the same.
    """
    (g, i, f, o), (dg, di, df, do) = four_gates(gates, size), four_gates(errors, size)
    _derive(count, size, (g, i, f, o, cells, before, dh, later), (dg, di, df, do, carry))
