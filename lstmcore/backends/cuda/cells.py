"""One unit of an LSTM cell, forward and backward. See `cpu/cells.py` for the order of the gates."""

import math

from numpy import float32

from lstmcore.backends.cpu.cells import STATE_LIMIT
from lstmcore.backends.cuda.activations import clamp, logistic
from lstmcore.backends.cuda.target import floats, helper
from lstmcore.backends.cuda.threads import ONE, ZERO

Gates = tuple[float, float, float, float]

_LIMIT = float32(STATE_LIMIT)


@helper
def load_gates(address: int, unit: int, size: int) -> Gates:
    gates = floats(address + 4 * unit)
    return gates[0], gates[size], gates[2 * size], gates[3 * size]


@helper
def store_gates(address: int, unit: int, size: int, values: Gates) -> None:
    gates = floats(address + 4 * unit)
    gates[0], gates[size], gates[2 * size], gates[3 * size] = values


@helper
def open_gates(sums: Gates) -> Gates:
    return math.tanh(sums[0]), logistic(sums[1]), logistic(sums[2]), logistic(sums[3])


@helper
def advance(gates: Gates, before: float) -> tuple[float, float]:
    """Return the state and the output."""
    g, i, f, o = gates
    state = clamp(f * before + g * i, -_LIMIT, _LIMIT)
    return state, math.tanh(state) * o


@helper
def retreat(gates: Gates, state: float, before: float, dh: float, dc: float) -> tuple[Gates, float]:
    """Return the derivatives of the four gates' sums, and of the state before."""
    (g, i, f, o), squashed = gates, math.tanh(state)
    dc = dh * o * (ONE - squashed * squashed) + dc if abs(state) < _LIMIT else ZERO
    through_input, carried = dc * i, dc * f
    errors = (
        through_input * (ONE - g * g),
        through_input * (g - g * i),
        carried * (before - before * f),
        dh * squashed * (o - o * o),
    )
    return errors, carried
