"""Where each operand of a plan lies in memory.

Every number in an operand is linear in (1, units, lines, units x lines, the arena's address, the
gradient's address), so binding a plan to a micro-batch is one small matrix product.
"""

from collections.abc import Callable
from itertools import accumulate, pairwise

import numpy as np

from lstmcore.backends.records import Operand
from lstmcore.jit import kernel
from lstmcore.network.network import Network
from lstmcore.plan.commands import Block, Command, Plan, Size, View
from lstmcore.plan.request import pixels_per_step

FIELDS = len(Operand._fields)
ADDRESS, STEPS, LINES, STRIDE, FIRST = (
    Operand._fields.index(name) for name in ("address", "steps", "lines", "stride", "first")
)
PER_UNIT, TILED = FIELDS, FIELDS + 1  # Two more numbers tell how an operand is cut.

_CONSTANT, _UNITS, _LINES, _UNIT_LINES, _ARENA, _GRADIENT = np.eye(6, dtype=np.int64)


class Layout:
    """The operands of all commands in one table: views, then weights, then the gradient.

    `weights` gives a block's operand, and `gradient_format` the format of its gradient's product.
    """

    def __init__(
        self,
        plan: Plan,
        network: Network,
        weights: Callable[[Block], Operand],
        gradient_format: Callable[[Block], int],
    ) -> None:
        self._plan, self._network = plan, network
        self._weights, self._gradient_format = weights, gradient_format
        operands = [self._operands(command) for command in plan.commands]
        starts = [0, *accumulate(map(len, operands))]
        self.rows = [slice(*pair) for pair in pairwise(starts)]  # of each command
        self._table = np.array([each for found in operands for each in found], np.int64)

    def bind(self, units: int, lines: int, arena: int, gradient: int) -> np.ndarray:
        """Return the operands of a micro-batch, given the addresses of its memory."""
        bound = np.empty(self._table.shape[:2], np.int64)
        _bind(self._table, (1, units, lines, units * lines, arena, gradient), bound)
        return bound

    def operands(self, bound: np.ndarray, position: int) -> list[Operand]:
        """Look up the operands of one command."""
        return list(map(Operand._make, bound[self.rows[position], :FIELDS].tolist()))

    def _operands(self, command: Command) -> list[np.ndarray]:
        whole = command.traits.whole
        found = [self._view(view, number in whole) for number, view in enumerate(command.views)]
        found += [_constant(self._weights(block)) for block in command.weights]
        return found + ([self._gradient(command.gradient)] if command.gradient else [])

    def _view(self, view: View, whole: bool) -> np.ndarray:
        buffer = self._plan.buffers[view.buffer]
        plane_stride = _per_line(buffer.stored_steps) * buffer.stride
        cut = 0 if whole or view.steps.fixed else view.steps.per_unit
        divisor = pixels_per_step(self._network, view)
        fixed = Operand(
            view.column * buffer.itemsize,
            view.planes,
            0,
            0,
            0,
            buffer.stride,
            view.columns,
            0,
            0,
            divisor,
        )
        terms = _constant(fixed, cut, bool(buffer.tile))
        steps = view.steps.per_unit * _UNITS + view.steps.fixed * _CONSTANT
        start = (
            _per_line(buffer.offset)
            + view.plane * plane_stride
            + _per_line(view.step) * buffer.stride
        )
        varying = {
            "address": _ARENA + start,
            "plane_stride": plane_stride,
            "steps": steps,
            "total": steps,
            "lines": _LINES,
        }
        for name, value in varying.items():
            terms[Operand._fields.index(name)] += value
        return terms

    def _gradient(self, block: Block) -> np.ndarray:
        fixed = in_vector(self._network, block)._replace(format=self._gradient_format(block))
        terms = _constant(fixed)
        terms[ADDRESS] += _GRADIENT
        return terms


def in_vector(network: Network, block: Block, address: int = 0) -> Operand:
    """Find a block in a vector that is laid out like the weights."""
    matrix = network.matrices[block.matrix]
    stride = 4 * matrix.outputs
    to_bias = (matrix.inputs - block.row) * stride if block.bias else 0
    start = address + 4 * matrix.offset + block.row * stride
    return Operand(start, 1, to_bias, block.rows, 1, stride, matrix.outputs)


def as_array(operand: Operand, memory: np.ndarray, address: int) -> np.ndarray:
    """View an operand as (planes, steps, lines, columns). `memory` stands for that at `address`."""
    return np.ndarray(
        (operand.planes, operand.steps, operand.lines, operand.columns),
        np.float32,
        memory,
        operand.address - address,
        (operand.plane_stride, operand.lines * operand.stride, operand.stride, 4),
    )


def _per_line(size: Size) -> np.ndarray:
    return size.per_unit * _UNIT_LINES + size.fixed * _LINES


def _constant(operand: Operand, per_unit: int = 0, tiled: bool = False) -> np.ndarray:
    return np.outer([*operand, per_unit, tiled], _CONSTANT)


@kernel
def _bind(table: np.ndarray, values: tuple[int, ...], bound: np.ndarray) -> None:
    for operand in range(len(table)):
        for field in range(table.shape[1]):
            bound[operand, field] = 0
            for term in range(len(values)):
                bound[operand, field] += table[operand, field, term] * values[term]
