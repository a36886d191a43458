"""Random changes to training lines, made before Tesseract's contrast step.

What changes a line's width is drawn once per minibatch, so that its lines stay equally wide.
"""

import math

import numpy as np

from lstmcore.images.chances import chances
from lstmcore.images.prepare import scale_line
from lstmcore.images.scaling import read_only, scale, sharpen_after_scaling
from lstmcore.images.sizes import InputShape, scale_factor, scaled_size
from lstmcore.jit import kernel

# Shares of the minibatches. The rest keep the framing that the lines came with.
UNTOUCHED, TIGHT, LOOSE = 0.15, 0.25, 0.2
TIGHT_MARGIN = 4  # pixels; what Tesseract leaves around the ink of a line that it finds on a page

# The largest changes at strength 1. Lengths are shares of the line's height.
LOOSE_MARGIN = 0.15
STRETCH = 0.14
SQUEEZE = 0.10
SHIFT = 0.05
TILT = 0.05
SHEAR = 0.08
WAVE = 0.025
GAMMA = 0.6

_SMALLEST_STEP = 0.45  # Below this scale, interpolation alone would skip pixels.
_ONE = 1 << 16


def augment(
    image: np.ndarray,
    input_shape: InputShape,
    minibatch_seed: int,
    line_seed: int,
    strength: float,
    min_width: int,
) -> np.ndarray:
    """Reframe, distort and scale a uint8 line. It never becomes narrower than `min_width`."""
    framing, looseness, stretching, *_ = chances(minibatch_seed, b"frame")
    if framing < UNTOUCHED or not strength:
        return scale_line(image, input_shape)
    height = scaled_size(image.shape[1], len(image), input_shape)[1]
    sample = np.sort(image[::8, ::32], axis=None, kind="stable")
    paper = int(sample[-1 - len(sample) // 4])
    left, top, wide, high = 0.0, 0.0, float(image.shape[1]), float(len(image))
    if framing < UNTOUCHED + TIGHT:
        left, top, wide, high = map(float, _tight_frame(image, paper))
    elif framing < UNTOUCHED + TIGHT + LOOSE:
        margin = looseness * LOOSE_MARGIN * min(strength, 1) * high
        left, top, wide, high = -margin, -margin, wide + 2 * margin, high + 2 * margin
    stretch = math.exp((2 * stretching - 1) * STRETCH * strength)
    width = max(round(wide * height / high * stretch), min_width, 1)

    factor = scale_factor(round(high), input_shape)
    if factor < _SMALLEST_STEP:
        smaller = scale(image, 2 * factor)
        shrink, image = len(smaller) / len(image), smaller
        left, top, wide, high = (shrink * length for length in (left, top, wide, high))

    pace, phase, *others = chances(line_seed, b"warp")

    def change(largest: float) -> float:
        return (2 * others.pop() - 1) * largest * strength

    wave = high * change(WAVE), high * change(WAVE), wide / high * (1 + 3 * pace), 7 * phase
    middle = left + wide / 2, top + high * (0.5 + change(SHIFT))
    axes = wide, high * change(TILT), high * change(SHEAR), high * math.exp(change(SQUEEZE))
    columns, levels = np.empty((2, width), np.int64), np.empty(256, np.uint8)
    _tabulate(middle, axes[:2], wave, math.exp(change(GAMMA)), columns, levels)
    planes = np.atleast_3d(image).transpose(2, 0, 1)
    result = np.empty((len(planes), height, width), np.uint8)
    for plane, target in zip(planes, result, strict=True):
        _warp(read_only(plane), columns, axes[2:], paper, levels, target)
    return sharpen_after_scaling(result[0] if image.ndim == 2 else np.dstack(list(result)), factor)


def _tight_frame(image: np.ndarray, paper: int) -> tuple[int, int, int, int]:
    """Return left, top, width and height of the ink's box and its margin, within the image."""
    grey = image if image.ndim == 2 else image.min(axis=2)
    darkest = grey.min(axis=0), grey.min(axis=1)
    threshold = (int(darkest[1].min()) + paper) // 2
    starts, lengths = [], []
    for profile in darkest:
        inked = np.flatnonzero(profile <= threshold)
        starts.append(max(int(inked[0]) - TIGHT_MARGIN, 0))
        lengths.append(min(int(inked[-1]) + 1 + TIGHT_MARGIN, len(profile)) - starts[-1])
    if lengths[1] < len(image) / 3:  # A dash, say: Tesseract would keep the height of its row.
        starts[1], lengths[1] = 0, len(image)
    return starts[0], starts[1], lengths[0], lengths[1]


@kernel
def _tabulate(
    middle: tuple[float, float],
    across: tuple[float, float],
    wave: tuple[float, float, float, float],
    gamma: float,
    columns: np.ndarray,
    levels: np.ndarray,
) -> None:
    """Write where each column of the middle row lies, in 65,536ths of a pixel, and the grey levels.

    `wave` is the amplitudes along x and y, the angle over the whole line, and the phase.
    """
    width = columns.shape[1]
    for x in range(width):
        share = (x + 0.5) / width - 0.5
        angle = np.float32(wave[2] * share + wave[3])
        columns[0, x] = _ONE * (middle[0] + across[0] * share + wave[0] * math.cos(angle) - 0.5)
        columns[1, x] = _ONE * (middle[1] + across[1] * share + wave[1] * math.sin(angle) - 0.5)
    for level in range(len(levels)):
        levels[level] = 255 * (level / 255) ** gamma + 0.5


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
