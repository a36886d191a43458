"""Giving a scaled line the look of another scan: grey and worn, or thresholded.

Most ground truth is black and white, while Tesseract gives the network the page as it was scanned.
A model has to read both, whichever it was given.
"""

from functools import cache, partial
from typing import NamedTuple

import numpy as np
from numpy import float32

from lstmcore.images.chances import chances
from lstmcore.images.contrast import BLACK_QUANTILE
from lstmcore.images.scaling import per_channel, read_only
from lstmcore.jit import helper, kernel

# Shares of the lines. The rest keep their look. Paper with a grain of its own needs little more.
# Each is given for no harshness and for all of it.
GREY_IF_CLEAN, GREY, THRESHOLDED = (0.45, 0.6), (0.12, 0.52), (0.1, 0.25)
CLEAN_PAPER = 0.4  # the least share of the pixels that have one and the same level

# The largest changes, as shares of the contrast between ink and paper.
UNEVEN_INK = 0.2
SHOW_THROUGH = 0.25
STAINS = 0.07
GRAIN = 0.04
BLUR = 0.25  # the weight of each neighbour, in each of two passes
THRESHOLDS = (0.35, 0.6)  # of the way from paper to ink
HARSHEST_WEAR, HARSHEST_THRESHOLDS = 1.5, 1.65  # times those changes but the blur, and that range

# Where a line's middle row is mostly noisy paper, Tesseract takes that noise for black and white.
# Few lines suffer this, too few to learn from, so those that come near it are pushed over.
QUANTILE_RISE = 0.4

# Three periodic textures of unit deviation, with features of these sizes in pixels.
_INK, _STAINS, _GRAIN = range(3)
_FEATURES = (2.5, 3.5, 0.7)
_ROWS, _COLUMNS = 128, 512

_QUANTILES = np.array([0.02, 0.5, 0.98])


class Scan(NamedTuple):
    """A line's pixels, and the quantile that the contrast step is to take for black."""

    pixels: np.ndarray
    black_quantile: float = BLACK_QUANTILE


def rescan(scaled: np.ndarray, seed: int, harshness: float = 0.0) -> Scan:
    """Return a uint8 line as it is, as a grey scan, or as a thresholded one.

    `harshness`, from 0 to 1, changes more lines, and more. That stands in for lines that are few.
    """

    def between(mild: float, harsh: float) -> float:
        return mild + harshness * (harsh - mild)

    look, *others = chances(seed, b"scan")
    sample = scaled[::3, ::7].ravel()
    counts = np.bincount(sample, minlength=256)
    clean = counts.max() >= CLEAN_PAPER * len(sample)
    if look < between(*(GREY_IF_CLEAN if clean else GREY)):
        change = partial(_grey_scan, strength=between(1, HARSHEST_WEAR))
    elif look > 1 - between(*THRESHOLDED):
        change = partial(_thresholded, strength=between(1, HARSHEST_THRESHOLDS))
    else:
        return Scan(scaled, BLACK_QUANTILE + QUANTILE_RISE * others[0])
    darkest, middle, lightest = counts.cumsum().searchsorted(len(sample) * _QUANTILES)
    if lightest - middle > middle - darkest:  # The ink is light, and the changes expect dark ink.
        return Scan(255 - change(255 - scaled, others))
    return Scan(change(scaled, others))


def _grey_scan(image: np.ndarray, draws: list[float], strength: float) -> np.ndarray:
    *amounts, tone, darkness, top, left, drop = draws[:10]
    largest = BLUR, *(strength * each for each in (UNEVEN_INK, SHOW_THROUGH, STAINS, GRAIN))
    blur, uneven, through, stains, grain = (a * b for a, b in zip(amounts, largest, strict=True))
    paper = 160 + 80 * tone
    contrast = paper * (0.5 + 0.4 * darkness)
    levels = map(float32, (blur, uneven, through, stains, grain, paper, contrast))
    places = int(top * _ROWS), int(left * _COLUMNS), int(drop * len(image))
    wear, scratch = (*levels, *places), np.empty((2, *image.shape[:2]), float32)

    def worn(plane: np.ndarray) -> np.ndarray:
        result = np.empty_like(plane)
        _wear(plane, wear, _textures(), np.zeros(256, np.int64), scratch, result)
        return result

    return per_channel(image, worn)


def _thresholded(image: np.ndarray, draws: list[float], strength: float) -> np.ndarray:
    low, high = THRESHOLDS
    place = draws[0] + (strength - 1) * (draws[0] - 0.5)
    level = float32(low + (high - low) * place)
    steepness = float32(2 * 8 ** draws[1])
    plane = read_only(image if image.ndim == 2 else image[..., 1])
    result, papers = np.empty_like(plane), np.empty(plane.shape[1], float32)
    _threshold(plane, level, steepness, np.zeros(256, np.int64), papers, result)
    return result if image.ndim == 2 else np.dstack([result] * 3)


@cache
def _textures() -> np.ndarray:
    """Return (3, rows, 2 x columns): two periods, so that one can start at any column."""
    white = np.random.default_rng(0).standard_normal((len(_FEATURES), _ROWS, _COLUMNS))
    squared = np.fft.fftfreq(_ROWS)[:, None] ** 2 + np.fft.rfftfreq(_COLUMNS) ** 2
    gaussians = np.exp(-2 * (np.pi * np.reshape(_FEATURES, (-1, 1, 1))) ** 2 * squared)
    smooth = np.fft.irfft2(np.fft.rfft2(white) * gaussians)
    return np.tile(smooth / smooth.std(axis=(1, 2), keepdims=True), 2).astype(float32)


@helper
def _ink_and_paper(plane: np.ndarray, counts: np.ndarray) -> tuple[float32, float32]:
    """Estimate both levels from every fifth pixel. `counts` is zeroed scratch."""
    total = 0
    for y in range(len(plane)):
        for x in range(y % 5, plane.shape[1], 5):
            counts[plane[y, x]] += 1
            total += 1
    ink = paper = reached = 0
    for level in range(len(counts)):
        ink = level if reached <= 0.005 * total else ink
        paper = level if reached <= 0.75 * total else paper
        reached += counts[level]
    # A line with hardly any ink has no measurable contrast; its paper must not become ink.
    return float32(min(ink, paper - 24)), float32(paper)


@helper
def _blur(image: np.ndarray, side: float32, scratch: np.ndarray) -> None:
    """Mix each pixel with its neighbours, in place. `scratch` has the image's shape."""
    height, width = image.shape
    middle = float32(1) - side - side
    for y in range(height):
        above, row, below = image[max(y - 1, 0)], image[y], image[min(y + 1, height - 1)]
        out = scratch[y]
        for x in range(width):
            out[x] = middle * row[x] + side * (above[x] + below[x])
    for y in range(height):
        left, centre, right, out = scratch[y], scratch[y][1:], scratch[y][2:], image[y][1:]
        for x in range(width - 2):
            out[x] = middle * centre[x] + side * (left[x] + right[x])


@kernel
def _wear(
    plane: np.ndarray,
    wear: tuple,
    textures: np.ndarray,
    counts: np.ndarray,
    scratch: np.ndarray,
    result: np.ndarray,
) -> None:
    """Scratch: `counts` is 256 zeros, and `scratch` two float images."""
    blur, uneven_ink, show_through, stains, grain, paper, contrast, top, left, drop = wear
    height, width = plane.shape
    cover, reverse = scratch[0], scratch[1]
    old_ink, old_paper = _ink_and_paper(plane, counts)
    scale = float32(1) / (old_paper - old_ink)
    for y in range(height):
        source, out = plane[y], cover[y]
        for x in range(width):
            out[x] = (old_paper - float32(source[x])) * scale
    _blur(cover, blur, reverse)
    _blur(cover, blur, reverse)
    # What shows through is the line's own mirror image, moved down and smeared.
    for y in range(height):
        one, other, out = cover[(y + drop) % height], cover[(y + drop + 2) % height], reverse[y]
        for x in range(width):
            near, far = np.uint64(width - 1 - x), np.uint64(max(width - 3 - x, 0))
            out[x] = show_through * float32(0.5) * (one[near] + other[far])
    for y in range(height):
        row = (y + top) % _ROWS
        inks, spots = textures[_INK, row, left:], textures[_STAINS, row, left:]
        grains = textures[_GRAIN, row, left:]
        for start in range(0, width, _COLUMNS):
            front, back, line = cover[y, start:], reverse[y, start:], result[y, start:]
            for x in range(min(_COLUMNS, width - start)):
                ink = front[x] * (float32(1) - uneven_ink * (float32(1) + inks[x]))
                ground = back[x] + stains * spots[x]
                dark = ink + (float32(1) - front[x]) * ground + grain * grains[x]
                level = min(max(paper - contrast * dark, float32(0)), float32(255))
                line[x] = np.int32(level)


@kernel
def _threshold(
    plane: np.ndarray,
    level: float32,
    steepness: float32,
    counts: np.ndarray,
    papers: np.ndarray,
    result: np.ndarray,
) -> None:
    """Cut at `level` of the way from the paper nearby to the ink, so that shade stays paper.

    The edge is soft, as after scaling. Scratch: `counts` is 256 zeros, and `papers` one float row.
    """
    height, width = plane.shape
    ink, paper = _ink_and_paper(plane, counts)
    papers[:] = 1
    for y in range(height):
        source = plane[y]
        for x in range(width):
            papers[x] = max(papers[x], float32(source[x]))
    # A stroke may fill a column, so the lightest level fades only slowly to either side.
    fading = float32(1 - 0.2 / height)
    for x in range(1, width):
        papers[x] = max(papers[x], fading * papers[x - 1])
    for x in range(width - 2, -1, -1):
        papers[x] = max(papers[x], fading * papers[x + 1])
    scale = paper / (paper - ink)
    for y in range(height):
        source, line = plane[y], result[y]
        for x in range(width):
            cover = (float32(1) - float32(source[x]) / min(papers[x], paper)) * scale
            white = float32(0.5) + steepness * (level - cover)
            line[x] = np.int32(float32(255) * min(max(white, float32(0)), float32(1)))
