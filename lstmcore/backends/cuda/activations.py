"""Kernels that work on each row by itself. Comparisons are written so that a NaN gets through."""

import math

from numpy import float32

from lstmcore.backends.cpu.activations import DROPOUT_FACTORS, NEGATIVE_INFINITY
from lstmcore.backends.cpu.functions import MIN_EXPONENT
from lstmcore.backends.cuda.target import floats, helper, kernel
from lstmcore.backends.cuda.threads import (
    HALF,
    ONE,
    ZERO,
    line_at,
    my_columns,
    my_plane,
    my_rows,
    operand,
    parameters,
    row,
    values,
    warp_columns,
    warp_max,
    warp_sum,
)
from lstmcore.plan.commands import ACTIVATION_CODES, SHARE_RANGE

_TANH, _LOGISTIC, _RELU, _POSITIVE_CLIP, _SYMMETRIC_CLIP = map(
    ACTIVATION_CODES.index, ("tanh", "logistic", "relu", "positive_clip", "symmetric_clip")
)
_32_BITS = 0xFFFFFFFF


@helper
def clamp(x: float, low: float, high: float) -> float:
    return low if x < low else high if x > high else x


@helper
def logistic(x: float) -> float:
    return HALF * math.tanh(HALF * x) + HALF


@helper
def _activated(x: float, code: int) -> float:
    if code == _TANH:
        return math.tanh(x)
    if code == _LOGISTIC:
        return logistic(x)
    if code == _RELU:
        return ZERO if x < ZERO else x
    if code == _POSITIVE_CLIP:
        return clamp(x, ZERO, ONE)
    return clamp(x, -ONE, ONE) if code == _SYMMETRIC_CLIP else x


@helper
def _derived(y: float, error: float, code: int) -> float:
    if code == _TANH:
        return error * (ONE - y * y)
    if code == _LOGISTIC:
        return error * (y - y * y)
    if code == _RELU:
        return error if y > ZERO else ZERO
    if code == _POSITIVE_CLIP:
        return error if ZERO < y < ONE else ZERO
    return ZERO if code == _SYMMETRIC_CLIP and abs(y) >= ONE else error


@kernel
def activate(operands: int, told: int, lines: int, scratch: int) -> None:
    sums, result, code = operand(operands, 0), operand(operands, 1), parameters(told, 0).activation
    for index in my_rows(result):
        source, target = values(sums, my_plane(), index), values(result, my_plane(), index)
        for column in my_columns(result.columns):
            target[column] = _activated(source[column], code)


@kernel
def activate_back(operands: int, told: int, lines: int, scratch: int) -> None:
    y, errors, result = operand(operands, 0), operand(operands, 1), operand(operands, 2)
    code, plane = parameters(told, 0).activation, my_plane()
    for index in my_rows(result):
        given, error = values(y, plane, index), values(errors, plane, index)
        for column in my_columns(result.columns):
            values(result, plane, index)[column] = _derived(given[column], error[column], code)


@helper
def softmax_row(scores: int, result: int, classes: int) -> None:
    """One whole warp turns a row of scores into probabilities; `result` may be `scores`."""
    peak, total = float32(NEGATIVE_INFINITY), ZERO
    for code in warp_columns(classes):
        peak = max(peak, floats(scores)[code])
    peak = warp_max(peak)
    for code in warp_columns(classes):
        power = math.exp(clamp(floats(scores)[code] - peak, float32(MIN_EXPONENT), ZERO))
        floats(result)[code] = power
        total += power
    total = warp_sum(total)
    for code in warp_columns(classes):
        floats(result)[code] /= total


@helper
def softmax_row_back(y: int, errors: int, result: int, classes: int, accumulates: bool) -> None:
    mean = ZERO
    for code in warp_columns(classes):
        mean += floats(y)[code] * floats(errors)[code]
    mean = warp_sum(mean)
    for code in warp_columns(classes):
        change = floats(y)[code] * (floats(errors)[code] - mean)
        floats(result)[code] = floats(result)[code] + change if accumulates else change


@kernel
def softmax(operands: int, told: int, lines: int, scratch: int) -> None:
    sums, result = operand(operands, 0), operand(operands, 1)
    for index in my_rows(result):
        softmax_row(row(sums, my_plane(), index), row(result, my_plane(), index), result.columns)


@kernel
def softmax_back(operands: int, told: int, lines: int, scratch: int) -> None:
    y, errors, result = operand(operands, 0), operand(operands, 1), operand(operands, 2)
    for index in my_rows(result):
        source, target = row(errors, my_plane(), index), row(result, my_plane(), index)
        softmax_row_back(row(y, my_plane(), index), source, target, y.columns, False)


@kernel
def dropout(operands: int, told: int, lines: int, scratch: int) -> None:
    """Drop the very values that the processor would."""
    source, result, dropped = (
        operand(operands, 0),
        operand(operands, 1),
        parameters(told, 0).dropped,
    )
    gain = float32(SHARE_RANGE / (SHARE_RANGE - dropped))
    for index in my_rows(result):
        step, line = divmod(index, result.lines)
        key = line_at(lines, line).seed + (result.first + step) * result.columns
        for column in my_columns(result.columns):
            bits = key + column & _32_BITS
            for factor in DROPOUT_FACTORS:
                bits = (bits ^ bits >> 15) * factor & _32_BITS
            value = values(source, 0, index)[column] * gain
            values(result, 0, index)[column] = value if bits >> 16 >= dropped else ZERO
