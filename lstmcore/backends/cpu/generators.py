"""Tesseract's two random generators."""

import math

import numpy as np

from lstmcore.backends.cpu.vectors import floats, uint64s
from lstmcore.jit import helper, kernel

MINSTD_MODULUS, MINSTD_FACTOR = 2**31 - 1, 48271
LCG_FACTOR, LCG_INCREMENT = 6364136223846793005, 1442695040888963407


@helper
def draw(target: int, stride: int, count: int, generator: int, minstd: int, exact: int) -> None:
    """Write `count` values in [-1, 1], or in 127ths, and advance the state at `generator`."""
    state = uint64s(generator)[0]
    for index in range(count):
        if minstd:
            number = state = state * np.uint64(MINSTD_FACTOR) % np.uint64(MINSTD_MODULUS)
        else:
            state = state * np.uint64(LCG_FACTOR) + np.uint64(LCG_INCREMENT)
            number = state >> np.uint64(33)
        value = np.int64(number) * (2 / MINSTD_MODULUS) - 1
        if exact:
            value = np.trunc(127 * value + math.copysign(0.5, value))
        floats(target + index * stride)[0] = value
    uint64s(generator)[0] = state


@kernel
def fill_with_noise(values: np.ndarray, state: np.ndarray, minstd: bool, exact: bool) -> None:
    """Fill a float32 vector, drawing from the uint64 `state[0]`."""
    draw(values.ctypes.data, 4, len(values), state.ctypes.data, minstd, exact)
