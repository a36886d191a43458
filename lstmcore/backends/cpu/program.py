"""A plan as tables of numbers, and the loop that runs them without the GIL."""

import threading
from collections.abc import Callable, Iterator
from functools import cache
from importlib import import_module
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types

from lstmcore.backends.cpu.operands import SIGNATURE
from lstmcore.backends.cpu.packing import PackedWeights
from lstmcore.backends.cpu.sampling import STEPS as PICKED_STEPS
from lstmcore.backends.cpu.vectors import (
    FLUSH_DENORMALS,
    I64,
    int32s,
    int64s,
    primitive,
    swap_float_mode,
)
from lstmcore.backends.layout import (
    ADDRESS,
    FIELDS,
    FIRST,
    LINES,
    PER_UNIT,
    STEPS,
    STRIDE,
    TILED,
    Layout,
)
from lstmcore.jit import cached_signatures, callback, kernel
from lstmcore.plan.commands import Plan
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
        self.plan, self.layout = (
            plan,
            Layout(plan, weights.network, weights.operand, weights.format),
        )
        commands = []
        selections: dict[str | None, int] = {}  # the operand of each list of picks so far
        for position, command in enumerate(plan.commands):
            with _COMPILING:
                runs = command.operation != "handover"
                address = _compiled(command.operation).address if runs else 0
            rows = self.layout.rows[position]
            same = [each.loop == command.loop for each in plan.commands[position:]]
            loop = 0 if command.loop is None else sum(same)
            followed = (plan.buffers[view.buffer].picks for view in command.views)
            picks = max(selections.get(name, -1) for name in followed)
            if command.operation == "select":
                selections[command.writes[0].buffer] = rows.start + len(command.reads)
            head = address, rows.start, rows.stop - rows.start, command.windowed, loop, picks
            commands.append((*head, *command.parameters))
        self._commands = np.array(commands, np.int64)
        self._most_operands = int(self._commands[:, _OPERANDS].max())

    def runner(self, bound: np.ndarray, lines: np.ndarray, units: int) -> Callable[[range], None]:
        """Return a function that runs some of the commands, on any thread."""
        window = self.plan.frames(units)

        def run(positions: range) -> None:
            scratch = np.empty((self._most_operands, FIELDS), np.int64)
            commands = self._commands[positions.start : positions.stop]
            _run(commands, bound, lines, scratch, units, *window)

        return run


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
                    picks = int32s(operands[commands[index, _PICKS], ADDRESS])
                    stop = min(stop, int(picks[PICKED_STEPS]))
                if start >= stop or not commands[index, _KERNEL]:
                    continue
                for number in range(commands[index, _OPERANDS]):
                    given = int64s(
                        operands.ctypes.data
                        + (commands[index, _OPERAND] + number) * operands.strides[0]
                    )
                    for field in range(FIELDS):
                        scratch[number, field] = given[field]
                    per_unit = given[PER_UNIT]
                    if per_unit:
                        skipped = (start - left * given[TILED]) * per_unit
                        scratch[number, ADDRESS] += skipped * given[LINES] * given[STRIDE]
                        scratch[number, STEPS] = (stop - start) * per_unit
                        scratch[number, FIRST] = start * per_unit
                told = command + 8 * _PARAMETERS
                _call(commands[index, _KERNEL], scratch.ctypes.data, told, lines.ctypes.data)
        position += max(looped, 1)
    swap_float_mode(0, mode)
