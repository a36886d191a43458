"""The flat weight vector: its initial values and its 8-bit form."""

from dataclasses import dataclass

import numpy as np

from lstmcore.network.layers import Lstm
from lstmcore.network.network import Matrix, Network

INPUT_GAIN = 2.0
RECURRENT_GAIN = 0.5
OUTPUT_GAIN = 1.0
BLANK_BIAS = 4.0  # CTC begins by learning to say blank; start it there.
SUMMARY_FORGET_BIAS = 2.0  # A summary has to remember its first steps.
FORGET_GATE = 2


@dataclass(frozen=True, eq=False)
class Quantised:
    """8-bit weights: int8 `values`, laid out like the weights, and a float64 scale per column."""

    values: np.ndarray
    scales: np.ndarray


def initial_weights(network: Network, seed: int, blank: int) -> np.ndarray:
    """Draw weights from which training starts well. Each matrix has its own stream."""
    weights = np.zeros(network.size, np.float32)
    for index, matrix in enumerate(network.matrices):
        gain = OUTPUT_GAIN if matrix.is_output else INPUT_GAIN
        _initialise(matrix, matrix.of(weights), gain, np.random.default_rng([seed, index]))
    network.matrices[-1].of(weights)[-1, blank] = BLANK_BIAS
    return weights


def _initialise(matrix: Matrix, values: np.ndarray, gain: float, rng: np.random.Generator) -> None:
    fresh = matrix.inputs - matrix.recurrent
    values[:-1] = rng.standard_normal((matrix.inputs, matrix.outputs))
    values[:fresh] *= gain / np.sqrt(fresh)
    values[fresh:-1] *= RECURRENT_GAIN / np.sqrt(max(matrix.recurrent, 1))
    if isinstance(matrix.owner, Lstm) and matrix.owner.summarise:
        values[-1].reshape(matrix.gates, -1)[FORGET_GATE] = SUMMARY_FORGET_BIAS
    if matrix.reads_pixels:
        # The draws suit ink at 1 and paper at 0, but Tesseract gives ink as -1 and paper as 1.
        values[-1] += values[:fresh].sum(axis=0) / 2
        values[:fresh] /= -2


def rounded(values: np.ndarray) -> np.ndarray:
    """Round as Tesseract does: half away from zero."""
    return np.trunc(values + np.copysign(0.5, values))


def quantise(network: Network, weights: np.ndarray) -> Quantised:
    """Round to 8 bits as Tesseract does: each output's largest weight, bias included, is 127."""
    values = np.empty(network.size, np.int8)
    scales = np.empty(network.matrices[-1].columns.stop)
    for matrix in network.matrices:
        real = matrix.of(weights).astype(np.float64)
        scale = scales[matrix.columns] = np.abs(real).max(axis=0) / 127
        matrix.of(values)[:] = rounded(real / np.where(scale == 0, 1, scale))
    return Quantised(values, scales)


def dequantise(network: Network, quantised: Quantised) -> np.ndarray:
    """Return the real weights that 8-bit ones stand for."""
    weights = np.empty(network.size, np.float32)
    for matrix in network.matrices:
        matrix.of(weights)[:] = matrix.of(quantised.values) * quantised.scales[matrix.columns]
    return weights
