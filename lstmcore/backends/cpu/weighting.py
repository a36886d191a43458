"""How much each frame of a line counts in the gradient, when transcriptions may be wrong.

Plain CTC listens most to the frames that contradict it most, and so learns typing errors by heart.
Here a frame counts by a root of its error. And where many frames in a row are wrong, a network that
reads well is more often right than the transcription, so that stretch can be let go. A sign that
is spelt out in several ways is then printed in one of them, not as a jumble of all.
"""

import math

import numpy as np

from lstmcore.backends.cpu.target import LANES
from lstmcore.backends.cpu.vectors import floats, formula, load, splat, store, total
from lstmcore.jit import helper, kernel

# A frame's error is the share of its probability that is misplaced. It counts as this power of it.
POWER = 0.5
SMALLEST_ERROR = 1e-3  # Below this, the weights grow no further.
REACH = 16  # frames to either side, about three characters; the nearer count more

_magnitude = formula()(abs)


def weigh_frames(errors: np.ndarray, tolerance: float = math.inf) -> None:
    """Scale each row of the (frames, classes) float32 `errors`, whose rows are contiguous.

    A stretch with about `tolerance` wrong frames counts half, and one with twice as many hardly.
    """
    scratch = np.empty((3, len(errors)), np.float32)
    _weigh(errors.ctypes.data, errors.strides[0], errors.shape[1], tolerance, scratch)


@helper
def _misplaced(row: int, classes: int) -> float:
    whole, sums = classes & -LANES, splat(0.0)
    for code in range(0, whole, LANES):
        sums = sums + _magnitude(load(row, code))
    result = total(sums)
    for code in range(whole, classes):
        result += abs(floats(row)[code])
    return result / 2


@helper
def _scale(row: int, classes: int, factor: float) -> None:
    whole = classes & -LANES
    for code in range(0, whole, LANES):
        store(row, code, whole, load(row, code) * splat(factor))
    for code in range(whole, classes):
        floats(row)[code] *= factor


@kernel
def _weigh(first: int, pitch: int, classes: int, tolerance: float, scratch: np.ndarray) -> None:
    frames, weights, sizes, nearby = scratch.shape[1], scratch[0], scratch[1], scratch[2]
    for frame in range(frames):
        error = _misplaced(first + frame * pitch, classes)
        weights[frame] = np.float32(error + SMALLEST_ERROR) ** np.float32(POWER - 1)
        sizes[frame] = error * weights[frame]
    if tolerance < math.inf:
        for frame in range(frames):
            wrong = 0.0
            for other in range(max(frame - REACH, 0), min(frame + REACH + 1, frames)):
                wrong += sizes[other] * (REACH + 1 - abs(other - frame))
            nearby[frame] = wrong / (REACH + 1)
        for frame in range(frames):  # The edges of a stretch go with its middle.
            worst = 0.0
            for other in range(max(frame - REACH // 2, 0), min(frame + REACH // 2 + 1, frames)):
                worst = max(worst, nearby[other])
            weights[frame] /= 1 + (worst / tolerance) ** 4
    for frame in range(frames):
        _scale(first + frame * pitch, classes, weights[frame])
