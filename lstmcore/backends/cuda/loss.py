"""The loss of each line and its derivative: textbook CTC, or label k at frame k.

CTC's states are the labels with a blank before, between and behind them. A line's scratch memory
holds, for each direction and frame, the logarithm of the probability of being in each state.
"""

import math
from collections.abc import Sequence

from numpy import float32

from lstmcore.backends.cpu.activations import NEGATIVE_INFINITY
from lstmcore.backends.cpu.loss import HIGH_CONFIDENCE, SMALLEST_PROBABILITY
from lstmcore.backends.cuda.target import WARP, WARPS, cuda, floats, helper, int32s, kernel
from lstmcore.backends.cuda.threads import (
    HALF,
    ONE,
    THREADS,
    ZERO,
    Launch,
    length,
    line_at,
    my_columns,
    operand,
    parameters,
    row,
    values,
    warp_sum,
)
from lstmcore.backends.records import Line, Operand
from lstmcore.plan.commands import Parameters

_IMPOSSIBLE, _SURE = float32(NEGATIVE_INFINITY), float32(HIGH_CONFIDENCE)


def scratch_bytes(frames: int, labels: int) -> int:
    """Return the memory that `loss` needs for one line."""
    return 4 * 2 * frames * (2 * labels + 1)


def loss(operands: Sequence[Operand], how: Parameters) -> list[Launch]:
    y = operands[0]
    sweeps = [] if how.plain else [Launch(_sweep, (y.lines, 2), (THREADS,))]
    frames = min(-(-y.steps // WARPS), WARP)
    return [*sweeps, Launch(_errors, (y.lines, frames)), Launch(_scores, (y.lines,))]


@helper
def _log(probability: float) -> float:
    least = float32(SMALLEST_PROBABILITY)
    return math.log(least if probability < least else probability)


@helper
def _log_sum(a: float, b: float, c: float) -> float:
    top = max(a, b, c)
    return top + math.log(math.exp(a - top) + math.exp(b - top) + math.exp(c - top))


@helper
def _paths(line: Line, frames: int, backward: int, frame: int) -> int:
    return line.scratch + 4 * (backward * frames + frame) * (2 * line.label_count + 1)


@helper
def _likelihood(line: Line, frames: int) -> float:
    ends, last = floats(_paths(line, frames, 0, frames - 1)), 2 * line.label_count
    return _log_sum(ends[last], ends[last - 1] if last else _IMPOSSIBLE, _IMPOSSIBLE)


@kernel
def _sweep(operands: int, told: int, lines: int, scratch: int) -> None:
    """One block goes through a line in each direction, with its threads along the states."""
    y, blank = operand(operands, 0), parameters(told, 0).blank
    number, backward = cuda.blockIdx.x, cuda.blockIdx.y
    line, frames = line_at(lines, number), length(lines, number, y.divisor)
    codes, states, way = int32s(line.labels), 2 * line.label_count + 1, -1 if backward else 1
    for turn in range(frames):
        frame = frames - 1 - turn if backward else turn
        before = floats(_paths(line, frames, backward, frame - way))
        for place in my_columns(states):
            state = states - 1 - place if backward else place
            code = codes[state // 2] if state % 2 else blank
            arriving = ZERO if place < 2 else _IMPOSSIBLE
            if turn:
                may_skip = state % 2 == 1 and place > 1 and codes[state // 2 - way] != code
                skipping = before[state - 2 * way] if may_skip else _IMPOSSIBLE
                stepping = before[state - way] if place else _IMPOSSIBLE
                arriving = _log_sum(before[state], stepping, skipping)
            own = _log(values(y, 0, frame * y.lines + number)[code])
            floats(_paths(line, frames, backward, frame))[state] = arriving + own
        cuda.syncthreads()


@helper
def _plain_code(line: Line, frame: int, blank: int) -> int:
    return int32s(line.labels)[frame] if frame < line.label_count else blank


@helper
def _subtract_shares(
    given: int, error: int, line: Line, frames: int, frame: int, blank: int
) -> None:
    """Each code belongs to the thread that has copied its probability, so the order is fixed."""
    forward, backward = (
        floats(_paths(line, frames, 0, frame)),
        floats(_paths(line, frames, 1, frame)),
    )
    codes, likelihood, of_labels = int32s(line.labels), _likelihood(line, frames), ZERO
    for label in range(line.label_count):
        code, state = codes[label], 2 * label + 1
        if code % WARP == cuda.threadIdx.x:
            power = forward[state] + backward[state] - _log(floats(given)[code]) - likelihood
            share = math.exp(ZERO if power > ZERO else power)
            floats(error)[code] -= share
            of_labels += share
    of_labels = warp_sum(of_labels)
    if blank % WARP == cuda.threadIdx.x:
        floats(error)[blank] -= ONE - of_labels


@kernel
def _errors(operands: int, told: int, lines: int, scratch: int) -> None:
    """Write probability - target, with a warp for each frame."""
    y, errors, how = operand(operands, 0), operand(operands, 1), parameters(told, 0)
    number = cuda.blockIdx.x
    line, frames = line_at(lines, number), length(lines, number, y.divisor)
    for frame in range(cuda.blockIdx.y * WARPS + cuda.threadIdx.y, y.steps, cuda.gridDim.y * WARPS):
        given, error = row(y, 0, frame * y.lines + number), row(errors, 0, frame * y.lines + number)
        target = _plain_code(line, frame, how.blank) if how.plain else -1
        for code in my_columns(y.columns):
            value = floats(given)[code] - (ONE if code == target else ZERO)
            floats(error)[code] = value if frame < frames else ZERO
        if frame < frames and not how.plain:
            _subtract_shares(given, error, line, frames, frame, how.blank)


@helper
def _is_contradicted(errors: Operand, number: int, frames: int, frame: int, code: int) -> bool:
    """Tell whether the truth lacks a class at this frame and at its neighbours."""
    for near in range(max(frame - 1, 0), min(frame + 2, frames)):
        if values(errors, 0, near * errors.lines + number)[code] <= -HALF * _SURE:
            return False
    return True


@kernel
def _scores(operands: int, told: int, lines: int, scratch: int) -> None:
    """Write a line's loss, squared error, count of large errors, and whether it is suspicious."""
    y, errors, scores = operand(operands, 0), operand(operands, 1), operand(operands, 2)
    how, number, lane = parameters(told, 0), cuda.blockIdx.x, cuda.threadIdx.x
    line, frames = line_at(lines, number), length(lines, number, y.divisor)
    plain = squares = large = contradicted = ZERO
    for frame in range(cuda.threadIdx.y, frames, WARPS):
        if how.plain and not lane:
            given = values(y, 0, frame * y.lines + number)
            plain -= _log(given[_plain_code(line, frame, how.blank)])
        for code in my_columns(y.columns):
            error = values(errors, 0, frame * y.lines + number)[code]
            squares += error * error
            large += ZERO if abs(error) < HALF else ONE
            if error > _SURE and _is_contradicted(errors, number, frames, frame, code):
                contradicted = ONE
    parts = cuda.shared.array((WARPS, 4), float32)
    found = warp_sum(plain), warp_sum(squares), warp_sum(large), warp_sum(contradicted)
    if not lane:
        for score in range(4):
            parts[cuda.threadIdx.y, score] = found[score]
    cuda.syncthreads()
    if lane < 4 and not cuda.threadIdx.y:
        total = ZERO if lane or how.plain else -_likelihood(line, frames)
        for warp in range(WARPS):
            total += parts[warp, lane]
        values(scores, 0, number)[lane] = total
