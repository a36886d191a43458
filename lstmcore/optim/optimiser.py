"""One update of the flat weight vector: clip, Muon or Adam or SGD, max-change, weight decay.

A matrix that reads pixels is optimised as if ink were 1 and paper 0, which learns much faster
than Tesseract's ink -1 and paper 1. The weights stay in Tesseract's space; the gradient is mapped
to the ink's space and the step is mapped back.
"""

import math
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Literal

import numpy as np
from numpy import float32

from lstmcore.backends.cpu.orthogonal import Orthogonaliser
from lstmcore.network.network import Matrix
from lstmcore.optim import kernels
from lstmcore.optim.max_change import Limits, Restraint, restrain

Map = Callable[[Callable, Iterable], Iterable]

# Orthogonalising costs the square of a block's rows, so taller blocks are cut into equal parts.
MAX_BLOCK_ROWS = 128


@dataclass(frozen=True)
class Method:
    """The optimiser and its constants. `gradient_scale` turns the summed gradient into a mean.

    Adam steps the output layer at `output_rate_factor` times the rate. The steps of that layer's
    `boosted_outputs` are multiplied by `boost`, after max-change.
    """

    name: Literal["muon", "adam", "sgd"]
    momentum: float
    adam_beta: float
    muon_momentum: float
    muon_rate_factor: float
    weight_decay: float
    clip_norm: float
    gradient_scale: float
    output_rate_factor: float = 1.0
    boosted_outputs: tuple[int, ...] = ()
    boost: float = 1.0


@dataclass
class Moments:
    """All that the optimiser remembers, laid out like the weights."""

    first: np.ndarray
    second: np.ndarray
    steps: int = 0

    @classmethod
    def zeros(cls, size: int) -> Moments:
        return cls(np.zeros(size, float32), np.zeros(size, float32))


@dataclass(frozen=True)
class Update:
    """The norm of each component's step before max-change, and what max-change did."""

    step_norms: tuple[float, ...]
    restraint: Restraint

    @property
    def overshoot(self) -> float:
        """How many times larger the step would have been without max-change."""
        kept = math.hypot(*np.multiply(self.step_norms, self.restraint.factors))
        return math.hypot(*self.step_norms) / (kept * self.restraint.overall) if kept else 1.0


@dataclass(frozen=True)
class _Block:
    """Rows of one matrix that are stepped as a whole."""

    component: int
    span: slice
    columns: int
    orthogonalise: Orthogonaliser | None = None

    @property
    def cost(self) -> int:
        size = self.span.stop - self.span.start
        return size * min(size // self.columns, self.columns) if self.orthogonalise else size


class Optimiser:
    """Updates `matrices`, which `limits` names in the same order, and leaves all others alone.

    `spread` is a `map` that may use threads; the result does not depend on it.
    """

    def __init__(
        self, matrices: Sequence[Matrix], method: Method, limits: Limits, spread: Map = map
    ) -> None:
        self.matrices, self._method, self._limits, self._spread = matrices, method, limits, spread
        blocks = (
            block
            for component, matrix in enumerate(matrices)
            for block in _blocks(component, matrix, method)
        )
        self._blocks = sorted(blocks, key=lambda block: -block.cost)
        self._step = np.zeros(matrices[-1].span.stop, float32)

    def update(
        self, weights: np.ndarray, moments: Moments, gradient: np.ndarray, rates: Sequence[float]
    ) -> Update | None:
        """Take one step in place, with a rate for each matrix. `gradient` is overwritten.

        A gradient that is not finite changes nothing and gives None.
        """
        with np.errstate(over="ignore", invalid="ignore"):
            for matrix in self.matrices:
                if matrix.reads_pixels:
                    _gradient_to_ink(matrix, gradient)
            squares = sum(_squared_norm(gradient[matrix.span]) for matrix in self.matrices)
        if not math.isfinite(squares):
            return None
        scale = self._method.gradient_scale
        norm = scale * math.sqrt(squares)
        if 0 < self._method.clip_norm < norm:
            scale *= self._method.clip_norm / norm
        moments.steps += 1
        propose = partial(self._propose, gradient, float32(scale), moments, rates)
        step_squares = [0.0] * len(self.matrices)
        for block, square in zip(self._blocks, self._spread(propose, self._blocks), strict=True):
            step_squares[block.component] += square
        step_norms = tuple(map(math.sqrt, step_squares))
        restraint = restrain(step_norms, self._limits)
        for matrix, rate, factor in zip(self.matrices, rates, restraint.factors, strict=True):
            self._apply(matrix, weights, rate, factor * restraint.overall)
        return Update(step_norms, restraint)

    def _propose(
        self,
        gradient: np.ndarray,
        scale: float32,
        moments: Moments,
        rates: Sequence[float],
        block: _Block,
    ) -> float:
        """Update the block's moments, write its step, and return the step's squared norm."""
        method, rate = self._method, rates[block.component]
        values, first = gradient[block.span], moments.first[block.span]
        step = self._step[block.span]
        if block.orthogonalise:
            beta, shape = float32(method.muon_momentum), (-1, block.columns)
            kernels.momentum(values, first, values, scale, beta, beta, float32(1) - beta)
            length = rate * method.muon_rate_factor
            block.orthogonalise(values.reshape(shape), length, step.reshape(shape))
        elif method.name == "sgd":
            beta = float32(method.momentum)
            kernels.momentum(values, first, step, scale, beta, float32(rate), float32(0))
        else:
            rate *= method.output_rate_factor if self.matrices[block.component].is_output else 1
            rate *= math.sqrt(1 - method.adam_beta**moments.steps)
            rate /= 1 - method.momentum**moments.steps
            betas = float32(method.momentum), float32(method.adam_beta)
            second = moments.second[block.span]
            kernels.adam(values, first, second, step, scale, *betas, float32(rate))
        return _squared_norm(step)

    def _apply(self, matrix: Matrix, weights: np.ndarray, rate: float, factor: float) -> None:
        values, step = matrix.of(weights), matrix.of(self._step)
        keep = float32(max(0.0, 1 - factor * rate * self._method.weight_decay))
        if self._method.boosted_outputs and matrix.is_output:
            step[:, self._method.boosted_outputs] *= self._method.boost
        if matrix.reads_pixels:
            pixel_rows = slice(matrix.inputs - matrix.recurrent)
            step[pixel_rows] /= -2
            values[-1] += values[pixel_rows].sum(axis=0)
        kernels.blend(values[:-1].ravel(), step[:-1].ravel(), keep, float32(-factor))
        kernels.blend(values[-1], step[-1], float32(1), float32(-factor))
        if matrix.reads_pixels:
            values[-1] -= values[pixel_rows].sum(axis=0)


def muon_blocks(matrix: Matrix, method: Method) -> list[int]:
    """Count the rows of each block that Muon steps, from the top. Adam or SGD takes the rest.

    An LSTM's input rows and its recurrent rows never share a block.
    """
    if method.name != "muon" or matrix.gates == 1:
        return []
    blocks = []
    for rows in (matrix.inputs - matrix.recurrent, matrix.recurrent):
        parts = math.ceil(rows / MAX_BLOCK_ROWS)
        blocks += [(rows + part) // parts for part in range(parts)]
    return blocks


def _blocks(component: int, matrix: Matrix, method: Method) -> Iterator[_Block]:
    start, columns = matrix.offset, matrix.outputs
    for rows in muon_blocks(matrix, method):
        span = slice(start, start + rows * columns)
        yield _Block(component, span, columns, Orthogonaliser(rows, columns))
        start = span.stop
    yield _Block(component, slice(start, matrix.span.stop), columns)


def _gradient_to_ink(matrix: Matrix, gradient: np.ndarray) -> None:
    values = matrix.of(gradient)
    pixel_rows = values[: matrix.inputs - matrix.recurrent]
    pixel_rows[:] = (values[-1] - pixel_rows) / 2


def _squared_norm(values: np.ndarray) -> float:
    return float(np.dot(values, values))
