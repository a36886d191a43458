"""One step of an LSTM cell on one row, forward and backward.

A row of gates holds candidate, input, forget and output, each `size` wide; a 2-D LSTM adds a
second forget gate. An address of 0 stands for a state of zeros.
"""

from typing import Any

from lstmcore.backends.cpu import activations, functions
from lstmcore.backends.cpu.target import LANES
from lstmcore.backends.cpu.vectors import Lanes, formula, load, splat, store
from lstmcore.jit import helper

STATE_LIMIT = 100.0

_tanh = formula()(activations.tanh)
_logistic = formula()(activations.logistic)
state = formula()(lambda g, i, f, before: (f * before + g * i).clamp(-STATE_LIMIT, STATE_LIMIT))


@formula()
def output(o: Lanes, c: Lanes, exact: Any) -> Lanes:
    return activations.requantised(activations.tanh(c, exact) * o, exact)


@formula(5)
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


@helper
def open_gates(sums: int, gates: int, size: int, columns: int, factors: int) -> None:
    """Activate a row of sums. `factors` is the address of the 8-bit scales, or 0."""
    if factors:
        activations.rescale(sums, gates, factors, columns)
        sums = gates
    for column in range(0, size, LANES):
        store(gates, column, size, _tanh(load(sums, column), factors))
    for column in range(size, columns, LANES):
        store(gates, column, columns, _logistic(load(sums, column), factors))


@helper
def advance(gates: int, before: int, cell: int, h: int, size: int, exact: int) -> None:
    """Compute the state and the output from open gates."""
    for column in range(0, size, LANES):
        g, i = load(gates, column), load(gates, size + column)
        f, o = load(gates, 2 * size + column), load(gates, 3 * size + column)
        c = state(g, i, f, load(before, column) if before else splat(0.0))
        store(cell, column, size, c)
        store(h, column, size, output(o, c, exact))


@helper
def retreat(
    gates: int, cell: int, before: int, dh: int, later: int, carry: int, errors: int, size: int
) -> None:
    """Write the sums' derivatives to `errors`, which may be `gates`.

    `later` is the derivative of this state from the step after, and `carry` receives that of the
    state before; they may be the same.
    """
    for column in range(0, size, LANES):
        dg, di, df, do, dc = derive(
            load(gates, column),
            load(gates, size + column),
            load(gates, 2 * size + column),
            load(gates, 3 * size + column),
            load(cell, column),
            load(before, column) if before else splat(0.0),
            load(dh, column),
            load(later, column) if later else splat(0.0),
        )
        store(errors, column, size, dg)
        store(errors + 4 * size, column, size, di)
        store(errors + 8 * size, column, size, df)
        store(errors + 12 * size, column, size, do)
        store(carry, column, size, dc)
