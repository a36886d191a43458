"""Elementary functions of Lanes, for use inside formulas."""

import math
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from llvmlite import ir

from lstmcore.backends.cpu.target import LANES
from lstmcore.backends.cpu.vectors import F32, FLOATS, I32, I64, INTS, Lanes

MIN_EXPONENT = -86.0  # Tesseract's floor: no class reaches zero, so CTC always finds a path.
INT8_MAX = 127.0

# A minimax fit of tanh(x) = x P(x^2) / Q(x^2) on [-7, 7], with an error below 1e-6.
_TANH_LIMIT = 7.0
_TANH_P = (0.9999956866356815, 0.12302167292368237, 0.0022769750224429382, 3.929947115719334e-06)
_TANH_Q = (1.0, 0.45634015557609253, 0.02107211491165599, 0.00014234933612856674)

_TABLE_STEPS, _TABLE_SIZE = 256, 4096


def _polynomial(x: Lanes, coefficients: Sequence[float]) -> Lanes:
    result = x.like(coefficients[-1])
    for coefficient in reversed(coefficients[:-1]):
        result = result.fma(x, coefficient)
    return result


def _scaled_tanh(x: Lanes, scale: float) -> Lanes:
    """Return scale * tanh(scale * x); the scale is folded into the coefficients."""
    x = x.clamp(-_TANH_LIMIT / scale, _TANH_LIMIT / scale)
    square = x * x
    above = [p * scale ** (2 * n + 2) for n, p in enumerate(_TANH_P)]
    below = [q * scale ** (2 * n) for n, q in enumerate(_TANH_Q)]
    return x * _polynomial(square, above) / _polynomial(square, below)


def tanh(x: Lanes) -> Lanes:
    return _scaled_tanh(x, 1.0)


def logistic(x: Lanes) -> Lanes:
    return _scaled_tanh(x, 0.5) + 0.5


def exp(x: Lanes) -> Lanes:
    """e^x for x <= 0, floored at MIN_EXPONENT."""
    builder, x = x.builder, x.at_least(MIN_EXPONENT)
    power = builder.fptosi(x.fma(1 / math.log(2), -0.5).value, INTS)
    whole = x.like(builder.sitofp(power, FLOATS))
    # ln 2 in two parts, the first so short that its product is exact
    rest = whole.fma(0.693359375 - math.log(2), whole.fma(-0.693359375, x))
    series = _polynomial(rest, [1 / math.factorial(n) for n in range(7)])
    bits = builder.shl(builder.add(power, INTS(127)), INTS(23))
    return series * builder.bitcast(bits, FLOATS)


def log(x: Lanes) -> Lanes:
    """ln x for x >= 0; 0 gives about -88."""
    builder = x.builder
    bits = builder.bitcast(x.value, INTS)
    power = builder.ashr(builder.sub(bits, INTS(0x3F3504F3)), INTS(23))  # the bits of sqrt(1/2)
    rest = x.like(builder.bitcast(builder.sub(bits, builder.shl(power, INTS(23))), FLOATS))
    ratio = (rest - 1) / (rest + 1)
    series = ratio * _polynomial(ratio * ratio, [2 / n for n in (1, 3, 5, 7, 9)])
    return x.like(builder.sitofp(power, FLOATS)).fma(math.log(2), series)


def log_sum(a: Lanes, b: Lanes) -> Lanes:
    """ln(e^a + e^b)"""
    return a.at_least(b) + log(exp(-abs(a - b)) + 1)


def rounded(x: Lanes) -> Lanes:
    """Round half away from zero."""
    halfway = x + x.like(0.5).intrinsic("copysign", x)
    return x.like(x.builder.sitofp(x.builder.fptosi(halfway.value, INTS), FLOATS))


def to_int8(x: Lanes) -> Lanes:
    """Quantise an activation as Tesseract does. The whole number stays a float32."""
    return rounded((x * INT8_MAX).clamp(-INT8_MAX, INT8_MAX))


def table_index(x: Lanes) -> Lanes:
    """Find x in Tesseract's tables. The bits of the result are int32."""
    return x.like(x.builder.bitcast(x.builder.fptosi(_place(x).value, INTS), FLOATS))


def table_tanh(x: Lanes, index: Lanes) -> Lanes:
    """Tesseract's tanh, bit for bit. 8-bit models amplify any other rounding.

    It is twice as fast if an earlier loop has stored the `table_index` of x.
    """
    return _interpolate(x, index, np.tanh).intrinsic("copysign", x)


def table_logistic(x: Lanes, index: Lanes) -> Lanes:
    positive = _interpolate(x, index, _exact_logistic)
    return (1 - positive).where(x < 0, positive)


def _exact_logistic(x: np.ndarray) -> np.ndarray:
    return 1 / (1 + np.exp(-x))


def _place(x: Lanes) -> Lanes:
    place = abs(x) * _TABLE_STEPS
    return place.where(place < _TABLE_SIZE - 1, _TABLE_SIZE - 1)  # A NaN lands here too.


def _interpolate(x: Lanes, index: Lanes, function: Callable[[np.ndarray], np.ndarray]) -> Lanes:
    builder, place = x.builder, _place(x)
    indexes = builder.bitcast(index.value, INTS)
    table = _table(builder.module, function)
    pairs = ir.Constant(ir.VectorType(I64, LANES), ir.Undefined)
    for lane in map(I32, range(LANES)):
        # Past a row's end, the lanes hold anything.
        within = builder.and_(builder.extract_element(indexes, lane), I32(_TABLE_SIZE - 1))
        entry = builder.gep(table, [within])
        pair = builder.load(builder.bitcast(entry, I64.as_pointer()), align=4)
        pairs = builder.insert_element(pairs, pair, lane)
    both = builder.bitcast(pairs, ir.VectorType(F32, 2 * LANES))
    low, high = (
        x.like(builder.shuffle_vector(both, both, INTS(list(range(start, 2 * LANES, 2)))))
        for start in (0, 1)
    )
    whole = builder.sitofp(builder.fptosi(place.value, INTS), FLOATS)
    result = low + (high - low) * (place - whole)
    return result.where(place < _TABLE_SIZE - 1, 1)


def _table(module: Any, function: Callable[[np.ndarray], np.ndarray]) -> Any:
    name = f"table_of_{function.__name__}"
    if name not in module.globals:
        values = function(np.arange(_TABLE_SIZE + 1) / _TABLE_STEPS).astype(np.float32).tobytes()
        kind = ir.ArrayType(ir.IntType(8), len(values))
        table = ir.GlobalVariable(module, kind, name)
        table.initializer = kind(bytearray(values))
        table.linkage, table.global_constant, table.align = "internal", True, 64
    return module.globals[name].bitcast(F32.as_pointer())


def choose(flag: Any, yes: Callable[[], Lanes], no: Callable[[], Lanes], like: Lanes) -> Lanes:
    """Compute one of two vectors, as a run-time integer says."""
    builder, arms = like.builder, []
    with builder.if_else(builder.icmp_signed("!=", flag, I64(0))) as blocks:
        for block, compute in zip(blocks, (yes, no), strict=True):
            with block:
                arms.append((compute().value, builder.block))
    result = builder.phi(FLOATS)
    for value, block in arms:
        result.add_incoming(value, block)
    return like.like(result)
