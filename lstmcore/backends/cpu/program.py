"""A plan as tables of numbers, and the loop that runs them without the GIL.

Every number in an operand is linear in (1, units, lines, units x lines, the arena's address, the
gradient's address), so binding a program to a micro-batch is one small matrix product.
"""

import threading
from collections.abc import Callable, Iterator
from functools import cache
from importlib import import_module
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types

from lstmcore.backends.cpu.operands import SIGNATURE, Operand
from lstmcore.backends.cpu.packing import PackedWeights
from lstmcore.backends.cpu.sampling import STEPS
from lstmcore.backends.cpu.vectors import (
    FLUSH_DENORMALS,
    I64,
    int32s,
    int64s,
    primitive,
    swap_float_mode,
)
from lstmcore.jit import cached_signatures, callback, kernel
from lstmcore.plan.commands import Block, Command, Plan, Size, View
from lstmcore.plan.request import pixels_per_step
from lstmcore.plan.tiling import TILE

KERNELS = {
    "moves": ("accept", "zero", "add", "gather", "mirror", "fold", "fold_back", "narrow", "widen"),
    "convolution": ("noise", "patches", "pick_patches", "patches_back"),
    "pooling": ("pool", "pool_back", "update_winners"),
    "products": ("product", "update"),
    "activations": ("activate", "activate_back", "softmax", "softmax_back", "dropout"),
    "recurrence": ("recur", "recur_back"),
    "recurrence_2d": ("recur_2d", "recur_2d_back"),
    "recurrence_softmax": ("recur_softmax", "recur_softmax_back"),
    "loss": ("loss",),
    "sampling": ("select", "pick", "place"),
}
_MODULES = {operation: module for module, names in KERNELS.items() for operation in names}
_COMPILING = threading.Lock()

_CONSTANT, _UNITS, _LINES, _UNIT_LINES, _ARENA, _GRADIENT = np.eye(6, dtype=np.int64)
_FIELDS = len(Operand._fields)
_ADDRESS, _STEPS, _COUNT, _STRIDE, _FIRST = (
    Operand._fields.index(name) for name in ("address", "steps", "lines", "stride", "first")
)
_PER_UNIT, _TILED = _FIELDS, _FIELDS + 1  # Two more numbers tell how an operand is cut.
_KERNEL, _OPERAND, _OPERANDS, _WINDOWED, _LOOP, _PICKS, _PARAMETERS = range(7)


def _function(operation: str) -> Callable[..., None]:
    return getattr(import_module(f"{__package__}.{_MODULES[operation]}"), operation)


@cache
def _compiled(operation: str) -> Any:
    """Compile only the kernels that a plan uses."""
    return callback(_function(operation), SIGNATURE)


def load_cached_operations() -> Iterator[None]:
    """Load the kernel of one operation at each turn. Nothing is compiled."""
    for operation in _MODULES:
        if cached_signatures(_function(operation)):
            _compiled(operation)
        yield


class Program:
    """A plan, bound to packed weights."""

    def __init__(self, plan: Plan, weights: PackedWeights) -> None:
        self.plan, self._weights = plan, weights
        operands: list[np.ndarray] = []
        commands = []
        selections: dict[str | None, int] = {}  # the operand of each list of picks so far
        for position, command in enumerate(plan.commands):
            with _COMPILING:
                runs = command.operation != "handover"
                address = _compiled(command.operation).address if runs else 0
            found = self._operands(command)
            same = [each.loop == command.loop for each in plan.commands[position:]]
            loop = 0 if command.loop is None else sum(same)
            followed = (plan.buffers[view.buffer].picks for view in command.views)
            picks = max(selections.get(name, -1) for name in followed)
            if command.operation == "select":
                selections[command.writes[0].buffer] = len(operands) + len(command.reads)
            head = address, len(operands), len(found), command.windowed, loop, picks
            commands.append((*head, *command.parameters))
            operands += found
        self._commands = np.array(commands, np.int64)
        self._most_operands = int(self._commands[:, _OPERANDS].max())
        self._operands_table = np.array(operands, np.int64)

    def bind(self, units: int, lines: int, arena: int, gradient: int) -> np.ndarray:
        """Return the operands of a micro-batch, given the addresses of its memory."""
        bound = np.empty(self._operands_table.shape[:2], np.int64)
        _bind(self._operands_table, (1, units, lines, units * lines, arena, gradient), bound)
        return bound

    def operands(self, bound: np.ndarray, position: int) -> list[Operand]:
        """Look up the operands of one command."""
        first, count = self._commands[position, _OPERAND : _OPERANDS + 1].tolist()
        return list(map(Operand._make, bound[first : first + count, :_FIELDS].tolist()))

    def runner(self, bound: np.ndarray, lines: np.ndarray, units: int) -> Callable[[range], None]:
        """Return a function that runs some of the commands, on any thread."""
        window = self.plan.frames(units)

        def run(positions: range) -> None:
            scratch = np.empty((self._most_operands, _FIELDS), np.int64)
            commands = self._commands[positions.start : positions.stop]
            _run(commands, bound, lines, scratch, units, *window)

        return run

    def _operands(self, command: Command) -> list[np.ndarray]:
        whole = command.traits.whole
        found = [self._view(view, number in whole) for number, view in enumerate(command.views)]
        found += [_constant(self._weights.operand(block)) for block in command.weights]
        return found + ([self._gradient(command.gradient)] if command.gradient else [])

    def _view(self, view: View, whole: bool) -> np.ndarray:
        buffer = self.plan.buffers[view.buffer]
        plane_stride = _per_line(buffer.stored_steps) * buffer.stride
        cut = 0 if whole or view.steps.fixed else view.steps.per_unit
        divisor = pixels_per_step(self._weights.network, view)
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
        matrix = self._weights.network.matrices[block.matrix]
        stride = 4 * matrix.outputs
        to_bias = (matrix.inputs - block.row) * stride if block.bias else 0
        start = 4 * matrix.offset + block.row * stride
        fixed = Operand(start, 1, to_bias, block.rows, 1, stride, matrix.outputs)
        terms = _constant(fixed._replace(format=self._weights.format(block)))
        terms[_ADDRESS] += _GRADIENT
        return terms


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


@primitive(types.none)
def _call(builder: Any, address: Any, *arguments: Any) -> None:
    kind = ir.FunctionType(ir.VoidType(), [I64.as_pointer()] * len(arguments))
    pointers = [builder.inttoptr(argument, I64.as_pointer()) for argument in arguments]
    builder.call(builder.inttoptr(address, kind.as_pointer()), pointers)


@kernel
def _run(
    commands: np.ndarray,
    operands: np.ndarray,
    lines: np.ndarray,
    scratch: np.ndarray,
    units: int,
    window_start: int,
    window_stop: int,
) -> None:
    """Call each command's kernel, tile by tile in a loop, on operands cut to the frames in hand."""
    mode = swap_float_mode(-1, FLUSH_DENORMALS)
    position = 0
    while position < len(commands):
        looped = commands[position, _LOOP]
        tile = TILE if looped else units
        for left in range(0, units, tile):
            for index in range(position, position + max(looped, 1)):
                command = commands.ctypes.data + index * commands.strides[0]
                start, stop = left, min(left + tile, units)
                if commands[index, _WINDOWED]:
                    start, stop = max(start, window_start), min(stop, window_stop)
                if commands[index, _PICKS] >= 0:
                    picks = int32s(operands[commands[index, _PICKS], _ADDRESS])
                    stop = min(stop, int(picks[STEPS]))
                if start >= stop or not commands[index, _KERNEL]:
                    continue
                for number in range(commands[index, _OPERANDS]):
                    given = int64s(
                        operands.ctypes.data
                        + (commands[index, _OPERAND] + number) * operands.strides[0]
                    )
                    for field in range(_FIELDS):
                        scratch[number, field] = given[field]
                    per_unit = given[_PER_UNIT]
                    if per_unit:
                        skipped = (start - left * given[_TILED]) * per_unit
                        scratch[number, _ADDRESS] += skipped * given[_COUNT] * given[_STRIDE]
                        scratch[number, _STEPS] = (stop - start) * per_unit
                        scratch[number, _FIRST] = start * per_unit
                told = command + 8 * _PARAMETERS
                _call(commands[index, _KERNEL], scratch.ctypes.data, told, lines.ctypes.data)
        position += max(looped, 1)
    swap_float_mode(0, mode)
