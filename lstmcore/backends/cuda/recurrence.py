"""The LSTM along one axis, as one kernel whose blocks wait for each other after each step.

A step's work is cut into patches of ROWS sequences by UNITS units. In a patch, each thread of a
warp stands for one gate of one unit, and the warps share the terms of the sums.
"""

from collections.abc import Sequence
from functools import cache
from typing import Any

from numpy import float32

from lstmcore.backends.cuda.cells import advance, load_gates, open_gates, retreat, store_gates
from lstmcore.backends.cuda.target import (
    WARP,
    WARPS,
    cuda,
    floats,
    helper,
    kernel,
    resident_blocks,
)
from lstmcore.backends.cuda.threads import ZERO, Launch, Launcher, line_at, operand, parameters, row
from lstmcore.backends.records import TRANSPOSED, Operand
from lstmcore.plan.commands import Parameters, X

GATES = 4
ROWS, UNITS = WARPS, WARP // GATES
RUN = 4  # terms that a thread takes together, with one load for each row
RUNS = 6  # of each thread in a chunk. Their weights stay in its registers from step to step.
CHUNK = RUNS * RUN * WARPS  # the terms that shared memory holds at a time

_PITCH = CHUNK + RUN  # puts the gates into different banks
_NOTHING = (ZERO,) * GATES
_resident = cache(resident_blocks)

# A sequence: the plane and the row of its first step, and how far each moves with a step.
Track = tuple[int, int, int, int]


def by_patch(compiled: Any, number: int) -> Launcher:
    """Where the blocks are a multiple of the strips of units, each needs only one's weights."""

    def launches(operands: Sequence[Operand], how: Parameters) -> list[Launch]:
        h, most = operands[number], _resident(compiled)
        sequences, strips = (
            h.lines * (h.planes if how.axis == X else h.steps),
            -(-h.columns // UNITS),
        )
        blocks = min(-(-sequences // ROWS) * strips, most // strips * strips or most)
        return [Launch(compiled, (blocks,), scratch=4 * strips * (h.columns + CHUNK) * WARP)]

    return launches


@helper
def _track(like: Operand, along_x: bool, sequence: int) -> Track:
    if not along_x:
        return 0, sequence, 1, 0
    plane, line = divmod(sequence, like.lines) if like.planes > 1 else (0, sequence)
    return plane, line, 0, like.lines


@helper
def _at(view: Operand, track: Track, step: int) -> int:
    return row(view, track[0] + step * track[2], track[1] + step * track[3])


@helper
def _strips(size: int) -> int:
    return (size + UNITS - 1) // UNITS


@helper
def _depth(size: int) -> int:
    return (size + CHUNK - 1) // CHUNK * CHUNK


@helper
def _pack(weights: Operand, size: int, packed: int) -> None:
    """Write the weights as (strips of units, terms, threads of a warp), padded with zeros."""
    depth, gate = _depth(size), cuda.threadIdx.x // UNITS
    first = cuda.blockIdx.x * WARPS + cuda.threadIdx.y
    for index in range(first, _strips(size) * depth, cuda.gridDim.x * WARPS):
        strip, term = divmod(index, depth)
        unit, value = strip * UNITS + cuda.threadIdx.x % UNITS, ZERO
        if unit < size and term < size:
            source, column = (unit, term) if weights.format == TRANSPOSED else (term, unit)
            value = floats(row(weights, 0, source))[gate * size + column]
        floats(packed)[index * WARP + cuda.threadIdx.x] = value
    cuda.cg.this_grid().sync()


@helper
def _hold(chunk: int, weights: Any) -> None:
    given = floats(chunk + 4 * (RUN * WARP * cuda.threadIdx.y + cuda.threadIdx.x))
    for run in range(RUNS):
        for term in range(RUN):
            weights[run, term] = given[(run * RUN * WARPS + term) * WARP]


@helper
def _stage(source: int, top: int, size: int, staged: Any) -> None:
    """Each warp copies a chunk of its row. The weights are zero for what repeats at the end."""
    for load in range(CHUNK // WARP):
        term = load * WARP + cuda.threadIdx.x
        for vector in range(staged.shape[1]):
            given = floats(source)[vector * size + min(top + term, size - 1)]
            staged[cuda.threadIdx.y, vector, term] = given
    cuda.syncthreads()


@helper
def _add_run(weights: Any, staged: Any, run: int, sums: Any) -> None:
    vector = cuda.threadIdx.x // UNITS % staged.shape[1]
    for index in range(ROWS):
        for term in range(RUN):
            place = RUN * (run * WARPS + cuda.threadIdx.y) + term
            sums[index] += weights[run, term] * staged[index, vector, place]


@helper
def _multiply(source: int, strip: int, size: int, held: int, memory: tuple) -> int:
    """Leave each warp's part of a patch's sums in shared memory. Each warp gives one row.

    A row holds one vector for all gates, or one for each. `held` is the address of the chunk of
    weights that the thread has, and the new one is returned.
    """
    (weights, staged, parts), sums = memory, cuda.local.array(ROWS, float32)
    for index in range(ROWS):
        sums[index] = ZERO
    for top in range(0, size, CHUNK):
        if held != strip + 4 * top * WARP:
            held = strip + 4 * top * WARP
            _hold(held, weights)
        _stage(source, top, size, staged)
        for run in range(RUNS):
            if top + RUN * WARPS * run < size:
                _add_run(weights, staged, run, sums)
        cuda.syncthreads()
    for index in range(ROWS):
        parts[cuda.threadIdx.y, index, cuda.threadIdx.x] = sums[index]
    cuda.syncthreads()
    return held


@helper
def _my_cell() -> tuple[int, int]:
    """Return this thread's row and unit in a patch. Most threads' rows lie outside it."""
    return divmod(cuda.threadIdx.y * WARP + cuda.threadIdx.x, UNITS)


@helper
def _total(parts: Any, gate: int) -> float:
    (index, unit), total = _my_cell(), ZERO
    for warp in range(WARPS):
        total += parts[warp, index, gate * UNITS + unit]
    return total


@helper
def _my_patches(like: Operand, along_x: bool) -> range:
    groups = (_sequences(like, along_x) + ROWS - 1) // ROWS
    return range(cuda.blockIdx.x, groups * _strips(like.columns), cuda.gridDim.x)


@helper
def _sequences(like: Operand, along_x: bool) -> int:
    return like.lines * (like.planes if along_x else like.steps)


@helper
def _patch(number: int, like: Operand, along_x: bool, packed: int) -> tuple[int, Track, Track, int]:
    """Return a patch's weights, the sequence that this warp stages, and this thread's cell.

    The cell is a sequence and a unit. The unit is -1 if the thread has none.
    """
    size, count = like.columns, _sequences(like, along_x)
    (group, strip), (index, unit) = divmod(number, _strips(size)), _my_cell()
    staged, own = min(group * ROWS + cuda.threadIdx.y, count - 1), group * ROWS + index
    unit += strip * UNITS
    return (
        packed + 4 * strip * _depth(size) * WARP,
        _track(like, along_x, staged),
        _track(like, along_x, own),
        unit if index < ROWS and own < count and unit < size else -1,
    )


@helper
def _is_padding(like: Operand, lines: int, track: Track, step: int) -> bool:
    """Tell, without a division, whether a step along x lies beyond its line's end."""
    if not track[3]:
        return False
    return (like.first + step + 1) * like.divisor > line_at(lines, track[1]).width


@kernel
def recur(operands: int, told: int, lines: int, scratch: int) -> None:
    """`gates` may be `sums`. Beyond a line's end the state is zero."""
    sums, gates, cells = operand(operands, 0), operand(operands, 1), operand(operands, 2)
    h, how = operand(operands, 3), parameters(told, 0)
    along_x, size, back = how.axis == X, h.columns, 1 if how.reverse else -1
    steps, held = h.steps if along_x else h.planes, 0
    staged = cuda.shared.array((ROWS, 1, _PITCH), float32, alignment=16)
    parts = cuda.shared.array((WARPS, ROWS, WARP), float32)
    memory = cuda.local.array((RUNS, RUN), float32), staged, parts
    _pack(operand(operands, 4), size, scratch)
    for turn in range(steps):
        step = steps - 1 - turn if back > 0 else turn
        for number in _my_patches(h, along_x):
            strip, given, own, unit = _patch(number, h, along_x, scratch)
            (g, i, f, o), before, is_padding = _NOTHING, ZERO, False
            if unit >= 0:  # These load while the product is made.
                g, i, f, o = load_gates(_at(sums, own, step), unit, size)
                before = floats(_at(cells, own, step + back))[unit] if turn else ZERO
                is_padding = _is_padding(h, lines, own, step)
            if turn:
                held = _multiply(_at(h, given, step + back), strip, size, held, memory)
            if unit >= 0:
                if turn:
                    g, i = g + _total(parts, 0), i + _total(parts, 1)
                    f, o = f + _total(parts, 2), o + _total(parts, 3)
                opened = open_gates((g, i, f, o))
                state, output = (ZERO, ZERO) if is_padding else advance(opened, before)
                store_gates(_at(gates, own, step), unit, size, opened)
                floats(_at(cells, own, step))[unit], floats(_at(h, own, step))[unit] = state, output
        cuda.cg.this_grid().sync()


@kernel
def recur_back(operands: int, told: int, lines: int, scratch: int) -> None:
    """`errors` may be `gates`."""
    gates, cells, errors = operand(operands, 0), operand(operands, 1), operand(operands, 3)
    dh, carry, how = operand(operands, 4), operand(operands, 5), parameters(told, 0)
    along_x, size, back, held = how.axis == X, dh.columns, 1 if how.reverse else -1, 0
    first, steps, total = (dh.first, dh.steps, dh.total) if along_x else (0, dh.planes, dh.planes)
    staged = cuda.shared.array((ROWS, GATES, _PITCH), float32, alignment=16)
    parts = cuda.shared.array((WARPS, ROWS, WARP), float32)
    memory = cuda.local.array((RUNS, RUN), float32), staged, parts
    _pack(operand(operands, 6), size, scratch)
    for turn in range(steps):
        step = turn if back > 0 else steps - 1 - turn
        continues = 0 <= first + step + back < total  # It may, beyond a derivative window.
        for number in _my_patches(dh, along_x):
            strip, given, own, unit = _patch(number, dh, along_x, scratch)
            opened, (state, before, change, later), is_padding = _NOTHING, _NOTHING, False
            if unit >= 0:
                opened = load_gates(_at(gates, own, step), unit, size)
                state, change = (
                    floats(_at(cells, own, step))[unit],
                    floats(_at(dh, own, step))[unit],
                )
                before = floats(_at(cells, own, step + back))[unit] if continues else ZERO
                later = floats(_at(carry, own, 0))[unit] if turn else ZERO
                is_padding = _is_padding(dh, lines, own, step)
            if turn:
                held = _multiply(_at(errors, given, step - back), strip, size, held, memory)
            if unit >= 0:
                if turn:
                    for gate in range(GATES):
                        change += _total(parts, gate)
                changes, carried = retreat(opened, state, before, change, later)
                store_gates(_at(errors, own, step), unit, size, _NOTHING if is_padding else changes)
                floats(_at(carry, own, 0))[unit] = ZERO if is_padding else carried
        cuda.cg.this_grid().sync()
