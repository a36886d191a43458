"""A plan as launches of kernels, one or a few for each command."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from lstmcore.backends.cuda import (
    activations,
    convolution,
    loss,
    moves,
    pooling,
    products,
    recurrence,
    recurrence_2d,
    recurrence_softmax,
)
from lstmcore.backends.cuda.threads import Launch, Launcher, by_line, by_row, by_value
from lstmcore.backends.layout import (
    ADDRESS,
    FIELDS,
    FIRST,
    LINES,
    PER_UNIT,
    STEPS,
    STRIDE,
    Layout,
    in_vector,
)
from lstmcore.backends.records import FLOAT32, TRANSPOSED, Operand
from lstmcore.network.network import Network
from lstmcore.plan.commands import Block, Plan

# The number is that of the operand over which the threads are spread.
LAUNCHES: dict[str, Launcher] = {
    "handover": lambda operands, how: [],
    "product": products.product,
    "update": products.update,
    "update_winners": pooling.update_winners,
    "recur": recurrence.by_patch(recurrence.recur, 3),
    "recur_back": recurrence.by_patch(recurrence.recur_back, 4),
    "loss": loss.loss,
    "accept": by_value(moves.accept, 0),
    "zero": by_value(moves.zero, 0),
    "add": by_value(moves.add, 1),
    "gather": by_value(moves.gather, -1),
    "mirror": by_value(moves.mirror, 1),
    "fold": by_value(moves.fold, 1),
    "fold_back": by_value(moves.fold_back, 0),
    "narrow": by_value(moves.narrow, 1),
    "widen": by_value(moves.widen, 1),
    "noise": by_line(convolution.noise),
    "patches": by_value(convolution.patches, 0),
    "patches_back": by_value(convolution.patches_back, 1),
    "pool": by_value(pooling.pool, 1),
    "pool_back": by_value(pooling.pool_back, 0),
    "activate": by_value(activations.activate, 1),
    "activate_back": by_value(activations.activate_back, 2),
    "softmax": by_row(activations.softmax, 1),
    "softmax_back": by_row(activations.softmax_back, 2),
    "dropout": by_value(activations.dropout, 1),
    "recur_2d": by_line(recurrence_2d.recur_2d),
    "recur_2d_back": by_line(recurrence_2d.recur_2d_back),
    "recur_softmax": by_line(recurrence_softmax.recur_softmax),
    "recur_softmax_back": by_line(recurrence_softmax.recur_softmax_back),
}


class Bound(NamedTuple):
    """A program for one micro-batch: the table of its operands, and each command's launches."""

    operands: np.ndarray
    launches: list[list[Launch]]

    @property
    def scratch(self) -> int:
        return max(launch.scratch for launches in self.launches for launch in launches)


class Program:
    """A plan, bound to the GPU's copy of the weights at the address `weights`."""

    def __init__(self, plan: Plan, network: Network, weights: int) -> None:
        def operand(block: Block) -> Operand:
            format = TRANSPOSED if block.transposed else FLOAT32
            return in_vector(network, block, weights)._replace(format=format)

        self.plan, self.layout = plan, Layout(plan, network, operand, lambda _: FLOAT32)
        self.parameters = np.array([command.parameters for command in plan.commands], np.int64)

    def bind(self, units: int, lines: int, arena: int, gradient: int) -> Bound:
        table, (start, stop) = (
            self.layout.bind(units, lines, arena, gradient),
            self.plan.frames(units),
        )
        launches = []
        for position, command in enumerate(self.plan.commands):
            if command.windowed:
                _cut(table[self.layout.rows[position]], start, stop)
            is_idle = command.windowed and start >= stop
            operands = self.layout.operands(table, position)
            launches.append(
                [] if is_idle else LAUNCHES[command.operation](operands, command.parameters)
            )
        return Bound(np.ascontiguousarray(table[:, :FIELDS]), launches)

    def calls(
        self, bound: Bound, positions: range, operands: int, parameters: int
    ) -> Iterator[tuple[Launch, int, int]]:
        """Yield each launch with its first two arguments, given where the two tables lie."""
        for position in positions:
            rows, told = (
                self.layout.rows[position],
                parameters + position * self.parameters.strides[0],
            )
            for launch in bound.launches[position]:
                if launch.parts:
                    yield launch, operands + (rows.stop - 1) * 8 * FIELDS, launch.parts
                else:
                    yield launch, operands + rows.start * 8 * FIELDS, told


def _cut(operands: np.ndarray, start: int, stop: int) -> None:
    """Confine the operands that have steps for each frame to some frames."""
    for each in operands:
        if per_unit := each[PER_UNIT]:
            each[ADDRESS] += start * per_unit * each[LINES] * each[STRIDE]
            each[STEPS], each[FIRST] = (stop - start) * per_unit, start * per_unit
