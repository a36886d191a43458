"""What a line's pixels tell: which way round its ink is, and whether it is a line at all."""

from typing import NamedTuple

import numpy as np
from PIL import Image

from lstmcore.corpus.faults import Fault

MIN_SIDE = 4
MAX_ASPECT = 1000
MIN_CONTRAST = 24
MOSTLY = 0.6
PAGE_ROWS = 5
MIN_ROW_HEIGHT = 6
# Two rows of text are about a quarter as wide, for their height and their characters, as one.
MAX_WIDTH_OF_TWO_ROWS = 0.25
# One line is no thicker than a strip. If it is thin or oblong, it may show parts of its neighbours.
STRIP_PIXELS, THIN_PIXELS, OBLONG = 600, 200, 5
PROFILE_BINS = 48
_SAMPLES = 20_000


class Ink(NamedTuple):
    """How a line's ink is spread from its start to its end, whatever its scale and margins."""

    profile: bytes
    is_bilevel: bool

    def correlation(self, other: Ink) -> float:
        """Return 1 for the same spread, and about 0 for that of another line."""
        first, second = (np.frombuffer(ink.profile, np.int8).astype(float) for ink in (self, other))
        return float(first @ second / max(np.sqrt(first @ first * (second @ second)), 1))


def ink_of(pixels: np.ndarray) -> Ink:
    """Describe the ink of a line."""
    columns = np.count_nonzero(ink_mask(pixels), axis=0)
    # The small slope keeps the sum rising through gaps, and gives a blank image ends.
    before = np.concatenate([[0], np.cumsum(columns + 1e-6)])
    places = np.arange(len(before))
    start, end = np.interp([0.01 * before[-1], 0.99 * before[-1]], before, places)
    bins = np.diff(np.interp(np.linspace(start, end, PROFILE_BINS + 1), places, before))
    bins -= bins.mean()
    profile = np.rint(bins * (127 / max(np.abs(bins).max(), 1e-3))).astype(np.int8)
    return Ink(profile.tobytes(), bool((pixels + np.uint8(1)).max() <= 1))


def ink_mask(pixels: np.ndarray, like: np.ndarray | None = None) -> np.ndarray:
    """Mark the ink, dark or light. Its level is that of the image `like`, if one is given."""
    grey = _grey(pixels)
    model = grey if like is None else _grey(like)
    middle = sum(_levels(model[:, :: 1 + model.size // _SAMPLES])) / 2
    return grey > middle if is_light_on_dark(model) else grey < middle


def is_light_on_dark(pixels: np.ndarray) -> bool:
    """Whether both the image and its border are mostly dark. Bold type alone fills only one."""
    grey = _grey(pixels)
    border = np.concatenate([grey[0], grey[-1], grey[:, 0], grey[:, -1]])
    # Most lines end here, with no histogram: the middle level is never higher than this.
    if not _mostly_below(border, int(grey.max()) - MIN_CONTRAST // 2):
        return False
    sample = grey[:, :: 1 + grey.size // _SAMPLES]
    dark, light = _levels(sample)
    middle = (dark + light) / 2
    return (
        light - dark >= MIN_CONTRAST
        and _mostly_below(sample, middle)
        and _mostly_below(border, middle)
    )


def shape_fault(where: str, pixels: np.ndarray, text: str) -> Fault | None:
    """Say why this image, with dark ink, cannot be one horizontal line of this text."""
    height, width = pixels.shape[:2]
    size = f"{width} x {height} pixels"
    if min(width, height) < MIN_SIDE or width > MAX_ASPECT * height:
        return Fault("not a line", where, f"the image is only {size}", "Cut the line out again.")
    grey = _grey(pixels)
    if grey.min() == grey.max():
        return Fault("blank image", where, "the image has only one colour", "Cut it out again.")
    is_column = height > 1.5 * width and len(text) > 2
    if rows := rows_of_page(grey):
        cause = f"the image ({size}) shows about {rows} rows of text"
        remedy = "Cut it into lines, or give it with all its text, or as PAGE, ALTO, hOCR or .box."
        return Fault("whole page", where, cause, remedy)
    if is_column:
        cause = f"the image ({size}) is too tall for a horizontal line of {len(text)} characters"
        remedy = "Turn it upright, or for vertical writing set data.vertical=true."
        return Fault("vertical line", where, cause, remedy)
    if len(text) > 3 and width < MAX_WIDTH_OF_TWO_ROWS * height * len(text) and _has_rows(grey):
        cause = f"the image ({size}) shows more than one row of text"
        return Fault("several rows", where, cause, "Give each row its own image and text.")
    return None


def is_one_line(image: Image.Image, vertical: bool) -> bool:
    """Tell the image of a line from one on which lines have to be found, when it has no text."""
    stands = vertical and image.height > image.width
    length, thickness = image.size[::-1] if stands else image.size
    if thickness > STRIP_PIXELS:
        return False
    grey = _grey(np.rot90(np.asarray(image)) if stands else np.asarray(image))
    is_slim = thickness <= THIN_PIXELS or length >= OBLONG * thickness
    return not rows_of_page(grey) and (is_slim or not _has_rows(grey))


def rows_of_page(pixels: np.ndarray) -> int:
    """Count the rows of text of an image that is a page, and return 0 for any other."""
    height, width = pixels.shape[:2]
    if not 0.25 < width / height < 4:
        return 0
    rows = _rows_of_text(_grey(pixels))
    return rows if rows >= PAGE_ROWS else 0


def _grey(pixels: np.ndarray) -> np.ndarray:
    if pixels.ndim == 2:
        return pixels
    return pixels[..., 0] // 4 + pixels[..., 1] // 2 + pixels[..., 2] // 4


def _mostly_below(grey: np.ndarray, level: float) -> bool:
    return bool(np.count_nonzero(grey < level) >= MOSTLY * grey.size)


def _levels(grey: np.ndarray) -> tuple[int, int]:
    """Return the darkest and the lightest level, leaving out specks."""
    below = np.bincount(grey.ravel(), minlength=256).cumsum()
    dark, light = below.searchsorted([0.005 * grey.size, 0.995 * grey.size])
    return int(dark), int(light)


def _has_rows(grey: np.ndarray) -> bool:
    """Whether two bands of ink are alike enough to be rows, and not a row and its accents."""
    mask = grey < sum(_levels(grey[:, :: 1 + grey.size // _SAMPLES])) / 2
    # Crossings of strokes, unlike ink, hardly count rules and frames.
    strokes = np.count_nonzero(mask[:, 1:] != mask[:, :-1], axis=1)
    busy = strokes > max(np.quantile(strokes, 0.1), 0.1 * strokes.max())
    edges = np.flatnonzero(np.diff(busy, prepend=False, append=False)).reshape(-1, 2)
    bands = sorted((int(strokes[top:end].sum()), end - top, top, end) for top, end in edges)
    if len(bands) < 2:
        return False
    (less, lower, top, end), (more, higher, *_) = bands[-2:]
    # What the edge cuts off is a part of a neighbour, unless it is as high as the line itself.
    share = 0.85 if top == 0 or end == len(grey) else 0.55
    return bool(min(lower, higher) >= max(share * higher, MIN_ROW_HEIGHT) and less >= 0.3 * more)


def _rows_of_text(grey: np.ndarray) -> int:
    """Count the bands of ink that are flat enough to be rows of text."""
    height, width = grey.shape
    if height < 3 * PAGE_ROWS * MIN_ROW_HEIGHT:
        return 0
    sample = grey[:, :: 1 + width // 1000]
    ink = np.count_nonzero(sample < sum(_levels(sample)) / 2, axis=1)
    low, high = np.quantile(ink, [0.05, 0.95])
    edges = np.flatnonzero(np.diff(ink > low + 0.2 * (high - low), prepend=False, append=False))
    bands = edges[1::2] - edges[0::2]
    return int(np.count_nonzero((bands >= MIN_ROW_HEIGHT) & (bands < width / 10)))
