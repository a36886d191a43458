"""Kernels that draw frames by the size of their derivative, and move them out and back.

Row k of `picks` holds the k-th drawn row (frame x lines + line) and its weight. Rows of weight 0
fill the last step, and the first row also holds the number of steps.
"""

import math

from lstmcore.backends.cpu.moves import move
from lstmcore.backends.cpu.operands import Lines, Operand, Operands, Told, row, rows
from lstmcore.backends.cpu.target import LANES
from lstmcore.backends.cpu.vectors import (
    floats,
    fma,
    inside,
    int32s,
    load,
    load_int16,
    splat,
    store,
    store_int16,
    total,
)
from lstmcore.jit import helper
from lstmcore.plan.commands import SHARE_RANGE

SOURCE, WEIGHT, NORM, STEPS = range(4)
_GROWTH, _MOST_TRIES = 1.3, 40


@helper
def _original(pick: int, lines: int, per_unit: int, part: int) -> int:
    """Return the row of a frame's step number `part`, in a view with `per_unit` steps a frame."""
    frame = pick // lines
    return (frame * per_unit + part) * lines + pick - frame * lines


@helper
def _norm(errors: Operand, index: int, per_unit: int) -> float:
    squares, more, whole = splat(0.0), splat(0.0), errors.columns & -2 * LANES
    for plane in range(errors.planes):
        for part in range(per_unit):
            source = row(errors, plane, _original(index, errors.lines, per_unit, part))
            for column in range(0, whole, 2 * LANES):
                one, other = load(source, column), load(source, column + LANES)
                squares, more = fma(one, one, squares), fma(other, other, more)
            for column in range(whole, errors.columns, LANES):
                one = inside(load(source, column), errors.columns - column, 0.0)
                squares = fma(one, one, squares)
    return math.sqrt(total(squares + more))


@helper
def _threshold(picks: Operand, line: int, share: float, least: float) -> float:
    """Find the norm below which a frame is drawn by chance, for the variance that is allowed."""
    norms = squares = 0.0
    for index in range(line, rows(picks), picks.lines):
        norm = floats(row(picks, 0, index))[NORM]
        norms, squares = norms + norm, squares + norm * norm
    if not 0 < squares < math.inf:
        return 0.0
    allowed = share * (squares + least)
    threshold = allowed / norms
    for _ in range(_MOST_TRIES):
        trial, variance = threshold * _GROWTH, 0.0
        for index in range(line, rows(picks), picks.lines):
            norm = floats(row(picks, 0, index))[NORM]
            variance += norm * max(trial - norm, 0.0)
        if variance > allowed:
            break
        threshold = trial
    return threshold


@helper
def _chance(seed: int, salt: int) -> float:
    bits = seed + salt * 0x3C6EF372
    for factor in (0x2C1B3C6D, 0x297A2D39, 0x7FEB352D):
        bits = (bits & 0xFFFFFFFF ^ (bits & 0xFFFFFFFF) >> 15) * factor
    return (bits >> 8 & 0xFFFFFF) / 0x1000000


def select(operands: Operands, told: Told, lines: Lines) -> None:
    """Draw each frame with the chance norm / threshold, at even distances in summed chance.

    A line's draw depends on its own derivative and seed alone. One that is not finite is kept.
    """
    errors, picks, count = operands[0], operands[1], 0
    for index in range(rows(picks)):
        floats(row(picks, 0, index))[NORM] = _norm(errors, index, errors.steps // picks.steps)
    for line in range(picks.lines):
        threshold = _threshold(
            picks, line, told[0].variance / SHARE_RANGE, told[0].least / SHARE_RANGE
        )
        due = _chance(lines[line].seed, told[0].salt)
        for index in range(line, rows(picks), picks.lines):
            norm = floats(row(picks, 0, index))[NORM]
            chance = norm / threshold if norm < threshold else 1.0 if norm != 0 else 0.0
            due += chance
            if due >= 1:
                int32s(row(picks, 0, count))[SOURCE] = index
                floats(row(picks, 0, count))[WEIGHT] = 1 / chance
                due, count = due - 1, count + 1
    steps = (count + picks.lines - 1) // picks.lines
    for index in range(count, steps * picks.lines):
        int32s(row(picks, 0, index))[SOURCE] = int32s(picks.address)[SOURCE]
        floats(row(picks, 0, index))[WEIGHT] = 0
    int32s(picks.address)[STEPS] = steps


@helper
def origin(picks: Operand, compact: Operand, index: int, per_unit: int) -> tuple[int, float]:
    """Return the original row and the weight of a row of a compact view."""
    step = compact.first + index // compact.lines
    entry = row(picks, 0, step // per_unit * compact.lines + index % compact.lines)
    source = _original(int32s(entry)[SOURCE], compact.lines, per_unit, step % per_unit)
    return source, floats(entry)[WEIGHT]


def pick(operands: Operands, told: Told, lines: Lines) -> None:
    """Copy the drawn frames, and multiply those of the derivative by their weights."""
    source, picks, target, columns = operands[0], operands[1], operands[2], operands[2].columns
    for index in range(rows(target)):
        original, weight = origin(picks, target, index, told[0].width)
        factor = splat(weight if told[0].weighted else 1.0)
        for plane in range(target.planes):
            given, result = row(source, plane, original), row(target, plane, index)
            for column in range(0, columns, LANES):
                if told[0].narrow:
                    store_int16(result, column, columns, load_int16(given, column))
                else:
                    store(result, column, columns, load(given, column) * factor)


def place(operands: Operands, told: Told, lines: Lines) -> None:
    """Add each drawn frame's result to the frame that it came from."""
    source, picks, target = operands[0], operands[1], operands[2]
    for index in range(rows(source)):
        original, _ = origin(picks, source, index, told[0].width)
        for plane in range(source.planes):
            move(row(source, plane, index), row(target, plane, original), source.columns, 1)
