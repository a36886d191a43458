"""Leptonica's `pixScale`, pixel for pixel. Tesseract scales every line with it.

Positions are counted in sixteenths of a pixel. An output pixel is the mean over a span of the
source; bilinear interpolation is the case of a span that is one pixel long.
"""

from collections.abc import Callable

import numpy as np
from numpy import float32, float64, int32, uint32

from lstmcore.images.sizes import HALVINGS, size_after
from lstmcore.jit import kernel

# Leptonica's cases, by scale factor.
_BOX_BELOW = 0.02
_AREA_BELOW = 0.7
_SHARPENED_BETWEEN = (0.2, 1.4)
_UNROUNDED = (2.0, 4.0)


def scale(image: np.ndarray, factor: float) -> np.ndarray:
    """Scale a uint8 image, (height, width) or (height, width, 3), by one factor on both axes."""
    factor = float(float32(factor))
    if factor == 1:
        return image
    scaled = per_channel(image, lambda plane: _resize(plane, factor))
    return sharpen_after_scaling(scaled, factor)


def sharpen_after_scaling(image: np.ndarray, factor: float) -> np.ndarray:
    """Sharpen as Leptonica does once it has resampled by `factor`; for some factors, not at all."""
    lowest, highest = _SHARPENED_BETWEEN
    if factor == 1 or not lowest < factor < highest:
        return image
    return sharpen(image, 1, 0.2) if factor < _AREA_BELOW else sharpen(image, 2, 0.4)


def sharpen(image: np.ndarray, radius: int, amount: float) -> np.ndarray:
    """Add `amount` of each pixel's distance from its window's mean. The border stays as it is."""

    def sharpen_plane(plane: np.ndarray) -> np.ndarray:
        out = plane.copy()
        if min(plane.shape) > 2 * radius:
            sums = np.empty((2, plane.shape[1]), int32)
            _unsharp_mask(plane, radius, float32(amount), sums, out)
        return out

    return per_channel(image, sharpen_plane)


def read_only(array: np.ndarray) -> np.ndarray:
    """Give a contiguous, read-only view, so that a kernel is compiled for one kind of array."""
    view = np.ascontiguousarray(array).view()
    view.flags.writeable = False
    return view


def per_channel(image: np.ndarray, change: Callable[[np.ndarray], np.ndarray]) -> np.ndarray:
    """Apply a function of a read-only plane to a grey image, or to each colour."""
    if image.ndim == 2:
        return change(read_only(image))
    return np.dstack([change(read_only(image[..., channel])) for channel in range(image.shape[2])])


def _resize(plane: np.ndarray, factor: float) -> np.ndarray:
    height, width = plane.shape
    new_width, new_height = size_after(width, height, factor)
    halvings = HALVINGS.get(factor)
    if halvings and min(height, width) >> halvings:
        for _ in range(halvings):
            plane = _halve(plane)
        return plane
    if factor < _BOX_BELOW:
        return _box_means(plane, int(1 / factor + 0.5), new_width, new_height)
    out = np.empty((new_height, new_width), np.uint8)
    spans = np.empty((3, new_width), uint32)
    sums = np.empty((2, width + 3), uint32)
    _resample(plane, factor < _AREA_BELOW, 0 if factor in _UNROUNDED else 128, spans, sums, out)
    return out


def _halve(plane: np.ndarray) -> np.ndarray:
    pairs = plane[:-1:2].astype(np.uint16) + plane[1::2]
    return ((pairs[:, :-1:2] + pairs[:, 1::2]) >> 2).astype(np.uint8)


def _box_means(plane: np.ndarray, side: int, new_width: int, new_height: int) -> np.ndarray:
    """Average a square per output pixel, for reductions of more than fifty times."""

    def corners(old: int, new: int) -> np.ndarray:
        evenly = (float32(old) / float32(new) * np.arange(new, dtype=float32)).astype(int)
        return evenly.clip(0, max(old - side, 0))

    height, width = plane.shape
    rows = np.array([plane[top : top + side].sum(0) for top in corners(height, new_height)])
    sums = np.array([rows[:, left : left + side].sum(1) for left in corners(width, new_width)])
    share = float32(1 / (min(side, height) * min(side, width)))
    return (sums.T.astype(float32) * share).astype(np.uint8)


@kernel
def _resample(
    plane: np.ndarray,
    by_area: bool,
    rounding: int,
    spans: np.ndarray,
    sums: np.ndarray,
    out: np.ndarray,
) -> None:
    """Fill `out` with means over spans. Scratch: `spans` (3, new width), `sums` (2, width + 3)."""
    height, width = plane.shape
    new_height, new_width = out.shape
    starts, ends, totals = spans[0], spans[1], spans[2]
    columns, running = sums[0], sums[1]
    x_step, y_step = float32(16 * width / new_width), float32(16 * height / new_height)

    # By area, a span that reaches the last row or column gives just its first pixel.
    averaged = 0
    for x in range(new_width):
        starts[x] = int(x_step * float32(x))
        ends[x] = int(float64(x_step) * (x + 1)) if by_area else starts[x] + 16
        if not by_area or ends[x] >> 4 < width - 1:
            averaged = x + 1

    for y in range(new_height):
        top = int(y_step * float32(y))
        bottom = int(float64(y_step) * (y + 1)) if by_area else top + 16
        count = 0 if by_area and bottom >> 4 >= height - 1 else averaged
        line = out[y]
        for x in range(count, new_width):
            line[x] = plane[top >> 4, starts[x] >> 4]

        for x in range(width):
            columns[x] = 0
        for row in range(top >> 4, (bottom + 15) >> 4):
            weight = uint32(min(bottom, 16 * row + 16) - max(top, 16 * row))
            pixels = plane[min(row, height - 1)]
            for x in range(width):
                columns[x] += weight * pixels[x]
        columns[width] = columns[width + 1] = columns[width - 1]

        # The running sum may wrap around; differences of it are still exact.
        total = uint32(0)
        for x in range(width + 2):
            running[x] = total
            total = uint32(total + uint32(16) * columns[x])
        four, fraction = uint32(4), uint32(15)
        for x in range(count):
            start, end = starts[x], ends[x]
            before = running[start >> four] + (start & fraction) * columns[start >> four]
            totals[x] = running[end >> four] + (end & fraction) * columns[end >> four] - before
        for x in range(count):
            area = float64(int32(ends[x] - starts[x])) * (bottom - top)
            line[x] = int32((float64(int32(totals[x])) + rounding) / area)


@kernel
def _unsharp_mask(
    plane: np.ndarray, radius: int, amount: float32, sums: np.ndarray, out: np.ndarray
) -> None:
    """Write the inner pixels of `out`, which is not `plane`. Scratch: `sums` (2, width)."""
    height, width = plane.shape
    side = 2 * radius + 1
    inner = width - 2 * radius
    share = float32(1 / (side * side))
    columns, windows = sums[0], sums[1]
    for y in range(radius, height - radius):
        for x in range(width):
            columns[x] = windows[x] = 0
        for row in range(y - radius, y + radius + 1):
            pixels = plane[row]
            for x in range(width):
                columns[x] += pixels[x]
        for offset in range(side):
            shifted = columns[offset:]
            for x in range(inner):
                windows[x] += shifted[x]
        centres, line = plane[y][radius:], out[y][radius:]
        for x in range(inner):
            pixel = float32(centres[x])
            value = float64(pixel + amount * (pixel - share * float32(windows[x]))) + 0.5
            line[x] = min(max(int32(value), int32(0)), int32(255))
