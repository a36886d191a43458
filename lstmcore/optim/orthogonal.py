"""Muon's orthogonalisation: Newton-Schulz steps that push all singular values towards 1."""

import numpy as np

from lstmcore.optim.kernels import blend

# Each step maps a singular value s to a s + b s^3 + c s^5.
NEWTON_SCHULZ = ((3.4445, -4.7750, 2.0315),) * 4

_SMALLEST_SQUARED_NORM = 1e-30


class Orthogonaliser:
    """Scratch space for matrices of one shape.

    With X wide, a step is X <- Z X, where Z is a polynomial of the Gram matrix R = X X'. Then
    R <- Z Z R, so the steps need only small squares, and X is multiplied once, by the product of
    all Z. These matrices are symmetric and commute; `a @ a.T` squares one at half the cost.
    """

    def __init__(self, rows: int, columns: int) -> None:
        self._tall = rows > columns
        side = min(rows, columns)
        self._squares = [np.empty((side, side), np.float32) for _ in range(5)]

    def __call__(self, matrix: np.ndarray, length: float, out: np.ndarray) -> None:
        """Write `matrix` to `out` with its singular values near `length`."""
        gram, factor, product, square, spare = self._squares
        wide = matrix.T if self._tall else matrix
        np.matmul(wide, wide.T, out=gram)
        squared_norm = float(gram.trace())
        if squared_norm < _SMALLEST_SQUARED_NORM:
            out.fill(0)
            return
        gram *= np.float32(1 / squared_norm)
        for number, (a, b, c) in enumerate(NEWTON_SCHULZ, 1):
            np.matmul(gram, gram.T, out=factor)
            blend(factor.ravel(), gram.ravel(), np.float32(c), np.float32(b))
            factor.ravel()[:: len(factor) + 1] += np.float32(a)
            if number < len(NEWTON_SCHULZ):
                np.matmul(factor, factor.T, out=square)
                gram, spare = np.matmul(square, gram, out=spare), gram
            if number == 1:
                product, factor = factor, product
            else:
                product, spare = np.matmul(factor, product, out=spare), product
        product *= np.float32(length / squared_norm**0.5)
        if self._tall:
            np.matmul(matrix, product, out=out)
        else:
            np.matmul(product, matrix, out=out)
