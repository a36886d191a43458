"""Resampling a part of a line under a slant and a wave, with new grey levels."""

import math
from typing import NamedTuple

import numpy as np

from lstmcore.images.scaling import per_channel
from lstmcore.jit import kernel

_ONE = 1 << 16


class Frame(NamedTuple):
    """Where a new image lies in its source, each as (x, y) in pixels.

    `across` leads from its left edge to its right one, and `down` from its top to its bottom.
    `wave` is the amplitudes along x and y, the angle over the whole width, and the phase.
    """

    middle: tuple[float, float]
    across: tuple[float, float]
    down: tuple[float, float]
    wave: tuple[float, float, float, float] = (0.0, 0.0, 0.0, 0.0)


def warp(
    image: np.ndarray, frame: Frame, shape: tuple[int, int], paper: int, levels: np.ndarray
) -> np.ndarray:
    """Return a uint8 image of this height and width. Beyond the source lies `paper`.

    `levels` has the new value of each of the 256 grey levels, as uint8.
    """
    columns = np.empty((2, shape[1]), np.int64)
    _place_columns(frame.middle, frame.across, frame.wave, columns)

    def warped(plane: np.ndarray) -> np.ndarray:
        result = np.empty(shape, np.uint8)
        _warp(plane, columns, frame.down, paper, levels, result)
        return result

    return per_channel(image, warped)


@kernel
def _place_columns(
    middle: tuple[float, float],
    across: tuple[float, float],
    wave: tuple[float, float, float, float],
    columns: np.ndarray,
) -> None:
    """Write where each column of the middle row lies, in 65,536ths of a pixel."""
    width = columns.shape[1]
    for x in range(width):
        share = (x + 0.5) / width - 0.5
        angle = np.float32(wave[2] * share + wave[3])
        columns[0, x] = _ONE * (middle[0] + across[0] * share + wave[0] * math.cos(angle) - 0.5)
        columns[1, x] = _ONE * (middle[1] + across[1] * share + wave[1] * math.sin(angle) - 0.5)


@kernel
def _warp(
    source: np.ndarray,
    columns: np.ndarray,
    down: tuple[float, float],
    paper: int,
    levels: np.ndarray,
    result: np.ndarray,
) -> None:
    """Sample result[y, x] at columns[:, x], moved along `down`, and map it by `levels`."""
    height, width = source.shape
    for y in range(result.shape[0]):
        share = _ONE * ((y + 0.5) / result.shape[0] - 0.5)
        right, lower = int(down[0] * share), int(down[1] * share)
        for x in range(result.shape[1]):
            across, along = columns[0, x] + right, columns[1, x] + lower
            left, top, value = across >> 16, along >> 16, paper
            if 0 <= left < width - 1 and 0 <= top < height - 1:
                # Unsigned indexes spare the test for negative ones.
                i, j, one = np.uint64(top), np.uint64(left), np.uint64(1)
                a, b = across >> 8 & 255, along >> 8 & 255
                above = np.int64(source[i, j]) * (256 - a) + np.int64(source[i, j + one]) * a
                below = (
                    np.int64(source[i + one, j]) * (256 - a)
                    + np.int64(source[i + one, j + one]) * a
                )
                value = int(above * (256 - b) + below * b + _ONE // 2 >> 16)
            elif -1 <= left < width and -1 <= top < height:
                value = int(np.int64(source[max(top, 0), max(left, 0)]))
            result[y, x] = levels[np.uint64(value)]
