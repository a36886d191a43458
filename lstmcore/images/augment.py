"""Random changes to training lines, made before Tesseract's contrast step.

What changes a line's width is drawn once per minibatch, so that its lines stay equally wide.
"""

import math

import numpy as np

from lstmcore.images.chances import chances
from lstmcore.images.ink import inked_columns_and_rows, paper_level
from lstmcore.images.prepare import scale_line
from lstmcore.images.scaling import scale, sharpen_after_scaling
from lstmcore.images.sizes import InputShape, scale_factor, scaled_size
from lstmcore.images.warping import Frame, warp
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
    paper = paper_level(image)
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
    across = wide, high * change(TILT)
    down = high * change(SHEAR), high * math.exp(change(SQUEEZE))
    levels = np.empty(256, np.uint8)
    _tabulate_gamma(math.exp(change(GAMMA)), levels)
    warped = warp(image, Frame(middle, across, down, wave), (height, width), paper, levels)
    return sharpen_after_scaling(warped, factor)


def _tight_frame(image: np.ndarray, paper: int) -> tuple[int, int, int, int]:
    """Return left, top, width and height of the ink's box and its margin, within the image."""
    starts, lengths = [], []
    for inked, size in zip(inked_columns_and_rows(image, paper), image.shape[1::-1], strict=True):
        starts.append(max(int(inked[0]) - TIGHT_MARGIN, 0))
        lengths.append(min(int(inked[-1]) + 1 + TIGHT_MARGIN, size) - starts[-1])
    if lengths[1] < len(image) / 3:  # A dash, say: Tesseract would keep the height of its row.
        starts[1], lengths[1] = 0, len(image)
    return starts[0], starts[1], lengths[0], lengths[1]


@kernel
def _tabulate_gamma(gamma: float, levels: np.ndarray) -> None:
    for level in range(len(levels)):
        levels[level] = 255 * (level / 255) ** gamma + 0.5
