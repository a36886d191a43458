"""Muon's orthogonalisation: Newton-Schulz steps that push all singular values towards 1.

It is one kernel, since threads that make dozens of small products each would queue for the GIL.
"""

import numpy as np

from lstmcore.backends.cpu.operands import FLOAT32
from lstmcore.backends.cpu.packing import aligned_floats
from lstmcore.backends.cpu.panels import PANEL, float_panel
from lstmcore.jit import helper, kernel
from lstmcore.plan.commands import CACHE_LINE

# Each step maps a singular value s to a s + b s^3 + c s^5.
NEWTON_SCHULZ = (3.4445, -4.7750, 2.0315)
STEPS = 4

_SMALLEST_SQUARED_NORM = 1e-30
_LINE = CACHE_LINE // 4


class Orthogonaliser:
    """Scratch space for matrices of one shape.

    With X wide, a step is X <- Z X, where Z is a polynomial of the Gram matrix R = X X'. Then
    R <- Z Z R, so the steps need only small squares, and X is multiplied once, by the product of
    all Z.
    """

    def __init__(self, rows: int, columns: int) -> None:
        side = min(rows, columns)
        self._scratch = (
            _padded(rows, columns),
            _padded(columns, rows),
            _padded(1, PANEL),
            *(_padded(side, side) for _ in range(5)),
        )

    def __call__(self, matrix: np.ndarray, length: float, out: np.ndarray) -> None:
        """Write `matrix` to `out` with its singular values near `length`. Both are contiguous."""
        _orthogonalise(matrix, length, out, *self._scratch)


def _padded(rows: int, columns: int) -> np.ndarray:
    """Rows of an odd number of cache lines use every cache set."""
    width = _LINE * (-(-columns // _LINE) | 1)
    return aligned_floats(rows * width).reshape(rows, width)


@helper
def _multiply(a: np.ndarray, b: np.ndarray, c: np.ndarray, columns: int, zeros: np.ndarray) -> None:
    """c = a b, where c has `columns` columns. Behind those, its rows stay as they are."""
    for left in range(0, columns, PANEL):
        float_panel(
            (np.int64(a.ctypes.data), a.strides[0], 4, 0),
            (np.int64(b.ctypes.data) + 4 * left, b.strides[0], 0),
            (np.int64(zeros.ctypes.data), 0),
            (np.int64(c.ctypes.data) + 4 * left, c.strides[0]),
            (len(a), len(b), 1, min(PANEL, columns - left)),
            (np.int64(a.ctypes.data), 0, 0),
            (FLOAT32, 0, 0),
        )


@helper
def _mix(target: np.ndarray, keep: float, other: np.ndarray, add: float) -> None:
    own, added = np.float32(keep), np.float32(add)
    for y in range(len(target)):
        for x in range(target.shape[1]):
            target[y, x] = own * target[y, x] + added * other[y, x]


@kernel
def _orthogonalise(
    matrix: np.ndarray,
    length: float,
    out: np.ndarray,
    copy: np.ndarray,
    turned: np.ndarray,
    zeros: np.ndarray,
    gram: np.ndarray,
    factor: np.ndarray,
    product: np.ndarray,
    square: np.ndarray,
    spare: np.ndarray,
) -> None:
    (rows, columns), side, (a, b, c) = matrix.shape, len(gram), NEWTON_SCHULZ
    for y in range(rows):
        for x in range(columns):
            copy[y, x] = matrix[y, x]
    for x in range(columns):
        for y in range(rows):
            turned[x, y] = copy[y, x]
    tall = rows > columns
    _multiply(turned if tall else copy, copy if tall else turned, gram, side, zeros)
    squared_norm = 0.0
    for index in range(side):
        squared_norm += gram[index, index]
    if squared_norm < _SMALLEST_SQUARED_NORM:
        out[:] = 0
        return
    _mix(gram, 1 / squared_norm, gram, 0.0)
    for number in range(STEPS):
        _multiply(gram, gram, factor, side, zeros)
        _mix(factor, c, gram, b)
        for index in range(side):
            factor[index, index] += a
        if number < STEPS - 1:
            _multiply(factor, factor, square, side, zeros)
            _multiply(square, gram, spare, side, zeros)
            gram, spare = spare, gram
        if number:
            _multiply(factor, product, spare, side, zeros)
            product, spare = spare, product
        else:
            product, factor = factor, product
    _mix(product, length / squared_norm**0.5, product, 0.0)
    _multiply(copy if tall else product, product if tall else copy, out, columns, zeros)
