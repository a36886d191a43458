"""Tesseract's map from grey levels to network inputs: ink near -1, paper near +1."""

import numpy as np
from numpy import float32

from lstmcore.images.scaling import read_only
from lstmcore.jit import helper, kernel

BLACK_QUANTILE, WHITE_QUANTILE = 0.25, 0.75  # of the local minima and maxima


def black_and_white(
    grey: np.ndarray, black_quantile: float = BLACK_QUANTILE
) -> tuple[float, float]:
    """Estimate the levels of ink and paper from the local extremes of the middle row."""
    return _levels(read_only(grey[len(grey) // 2]), black_quantile, np.zeros((2, 256), np.int64))


def stretch(pixels: np.ndarray, black: float, white: float) -> np.ndarray:
    """Map uint8 pixels to float32 so that `black` is -1 and `white` +1, without clamping."""
    half = (float32(white) - float32(black)) / 2
    out = np.empty(pixels.shape, float32)
    _stretch(
        read_only(pixels).ravel(), float32(black), float32(half if half > 0 else 1), out.ravel()
    )
    return out


@kernel
def _levels(row: np.ndarray, black_quantile: float, counts: np.ndarray) -> tuple[float, float]:
    """`counts` is zeroed scratch for two histograms."""
    minima, maxima = counts[0], counts[1]
    for x in range(1, len(row) - 1):
        level = row[x]
        low, high = min(row[x - 1], row[x + 1]), max(row[x - 1], row[x + 1])
        minima[level] += (level <= low) & (level < high)
        maxima[level] += (level >= high) & (level > low)
    return _quantile(minima, black_quantile, 1.0), _quantile(maxima, WHITE_QUANTILE, 256.0)


@helper
def _quantile(counts: np.ndarray, share: float, if_empty: float) -> float:
    """Interpolate in a histogram whose bin `level` reaches from `level` to `level + 1`."""
    total = 0
    for count in counts:
        total += count
    target = max(share * total, 1.0)
    reached = 0
    for level in range(len(counts)):
        reached += counts[level]
        if reached >= target:
            return level + 1 - (reached - target) / counts[level]
    return if_empty


@kernel
def _stretch(pixels: np.ndarray, black: float32, half: float32, out: np.ndarray) -> None:
    for index in range(len(pixels)):
        out[index] = (float32(pixels[index]) - black) / half - float32(1)
