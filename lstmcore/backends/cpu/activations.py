"""Kernels that work on each row by itself: activations, softmax and dropout."""

from collections.abc import Callable
from typing import Any

from lstmcore.backends.cpu import functions
from lstmcore.backends.cpu.functions import choose, table_index
from lstmcore.backends.cpu.operands import Lines, Operands, Told, row, rows, scales
from lstmcore.backends.cpu.target import LANES
from lstmcore.backends.cpu.vectors import (
    I32,
    I64,
    INTS,
    Lanes,
    formula,
    inside,
    largest,
    load,
    maximum,
    splat,
    spread,
    store,
    total,
)
from lstmcore.jit import helper
from lstmcore.plan.commands import ACTIVATION_CODES, SHARE_RANGE

NEGATIVE_INFINITY = -1e30


def tanh(x: Lanes, exact: Any) -> Lanes:
    return choose(
        exact, lambda: functions.table_tanh(x, table_index(x)), lambda: functions.tanh(x), x
    )


def logistic(x: Lanes, exact: Any) -> Lanes:
    return choose(
        exact, lambda: functions.table_logistic(x, table_index(x)), lambda: functions.logistic(x), x
    )


def requantised(y: Lanes, exact: Any) -> Lanes:
    return choose(exact, lambda: functions.to_int8(y), lambda: y, y)


def _by_activation(code: Any, like: Lanes, cases: dict[str, Callable[[], Lanes]]) -> Lanes:
    """Compute the case that a run-time activation code names."""
    name, *others = cases
    if not others:
        return cases[name]()
    differs = like.builder.sub(code, I64(ACTIVATION_CODES.index(name)))
    rest = {other: cases[other] for other in others}
    return choose(differs, lambda: _by_activation(code, like, rest), cases[name], like)


@formula()
def _activate(x: Lanes, code: Any, exact: Any) -> Lanes:
    cases = {
        "tanh": lambda: tanh(x, exact),
        "relu": lambda: x.at_least(0),
        "logistic": lambda: logistic(x, exact),
        "positive_clip": lambda: x.clamp(0, 1),
        "symmetric_clip": lambda: x.clamp(-1, 1),
        "linear": lambda: x,
    }
    return requantised(_by_activation(code, x, cases), exact)


@formula()
def _derive(y: Lanes, error: Lanes, code: Any) -> Lanes:
    cases = {
        "tanh": lambda: error * (-y).fma(y, 1),
        "relu": lambda: error.where(y > 0, 0),
        "logistic": lambda: error * (-y).fma(y, y),
        "positive_clip": lambda: error.where(y > 0, 0).where(y < 1, 0),
        "symmetric_clip": lambda: error.where(abs(y) < 1, 0),
        "linear": lambda: error,
    }
    return _by_activation(code, y, cases)


@formula()
def _drop(x: Lanes, key: Any, dropped: Any) -> Lanes:
    """Zero the lanes whose hash of key + lane is below `dropped`."""
    builder = x.builder
    bits = builder.add(spread(builder, builder.trunc(key, I32)), INTS(list(range(LANES))))
    for factor in (0x2C1B3C6D, 0x297A2D39, 0x7FEB352D):
        bits = builder.mul(builder.xor(bits, builder.lshr(bits, INTS(15))), INTS(factor))
    threshold = spread(builder, builder.trunc(dropped, I32))
    return x.where(builder.icmp_signed(">=", builder.lshr(bits, INTS(16)), threshold), 0)


_exp = formula()(functions.exp)
_divide = formula()(Lanes.__truediv__)


@helper
def rescale(source: int, target: int, factors: int, columns: int) -> None:
    """Turn one row of whole-number sums into real ones."""
    for column in range(0, columns, LANES):
        store(target, column, columns, load(source, column) * load(factors, column))


@helper
def softmax_row(scores: int, result: int, classes: int) -> None:
    """Turn one row of scores into probabilities; `result` may be `scores`."""
    whole = classes & -LANES
    peaks, sums = inside(load(scores, whole), classes - whole, NEGATIVE_INFINITY), splat(0.0)
    for code in range(0, whole, LANES):
        peaks = maximum(load(scores, code), peaks)
    peak = splat(largest(peaks))
    for code in range(0, whole, LANES):
        power = _exp(load(scores, code) - peak)
        store(result, code, code + LANES, power)
        sums = sums + power
    power = _exp(load(scores, whole) - peak)
    store(result, whole, classes, power)
    divisor = total(sums + inside(power, classes - whole, 0.0))
    for code in range(0, classes, LANES):
        store(result, code, classes, _divide(load(result, code), divisor))


@helper
def softmax_row_back(y: int, errors: int, result: int, classes: int, accumulates: int) -> None:
    """Turn the derivative of one row of probabilities into that of its scores."""
    sums = splat(0.0)
    for code in range(0, classes, LANES):
        sums = sums + inside(load(y, code) * load(errors, code), classes - code, 0.0)
    mean = splat(total(sums))
    for code in range(0, classes, LANES):
        change = load(y, code) * (load(errors, code) - mean)
        store(result, code, classes, load(result, code) + change if accumulates else change)


def activate(operands: Operands, told: Told, lines: Lines) -> None:
    sums, result, code, exact = operands[0], operands[1], told[0].activation, told[0].exact
    for plane in range(result.planes):
        for index in range(rows(result)):
            for column in range(0, result.columns, LANES):
                value = load(row(sums, plane, index), column)
                if exact:
                    value = value * load(scales(operands[2]), column)
                store(
                    row(result, plane, index), column, result.columns, _activate(value, code, exact)
                )


def activate_back(operands: Operands, told: Told, lines: Lines) -> None:
    y, errors, result, code = operands[0], operands[1], operands[2], told[0].activation
    for plane in range(result.planes):
        for index in range(rows(result)):
            for column in range(0, result.columns, LANES):
                error = load(row(errors, plane, index), column)
                change = _derive(load(row(y, plane, index), column), error, code)
                store(row(result, plane, index), column, result.columns, change)


def softmax(operands: Operands, told: Told, lines: Lines) -> None:
    sums, result = operands[0], operands[1]
    for plane in range(result.planes):
        for index in range(rows(result)):
            scores, target = row(sums, plane, index), row(result, plane, index)
            if told[0].exact:
                rescale(scores, target, scales(operands[2]), result.columns)
                scores = target
            softmax_row(scores, target, result.columns)


def softmax_back(operands: Operands, told: Told, lines: Lines) -> None:
    y, errors, result = operands[0], operands[1], operands[2]
    for plane in range(result.planes):
        for index in range(rows(result)):
            target = row(result, plane, index)
            softmax_row_back(row(y, plane, index), row(errors, plane, index), target, y.columns, 0)


def dropout(operands: Operands, told: Told, lines: Lines) -> None:
    """Zero a share of the values and enlarge the rest. The choice follows from the line's seed."""
    source, result, dropped = operands[0], operands[1], told[0].dropped
    gain = splat(SHARE_RANGE / (SHARE_RANGE - dropped))
    for step in range(result.steps):
        for line in range(result.lines):
            index = step * result.lines + line
            key = lines[line].seed + (result.first + step) * result.columns
            for column in range(0, result.columns, LANES):
                value = _drop(load(row(source, 0, index), column) * gain, key + column, dropped)
                store(row(result, 0, index), column, result.columns, value)
