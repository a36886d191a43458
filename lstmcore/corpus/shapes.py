"""What a line's pixels tell: which way round its ink is, and whether it is a line at all."""

import numpy as np

from lstmcore.corpus.faults import Fault

MIN_SIDE = 4
MAX_ASPECT = 1000
MIN_CONTRAST = 24
MOSTLY = 0.6
PAGE_ROWS = 5
MIN_ROW_HEIGHT = 6
_SAMPLES = 20_000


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
    if 0.4 < width / height < 4 and (rows := _rows_of_text(grey)) >= PAGE_ROWS:
        cause = f"the image ({size}) shows about {rows} rows of text"
        remedy = "Cut it into lines, or give it with its PAGE, ALTO or .box file."
        return Fault("whole page", where, cause, remedy)
    if is_column:
        cause = f"the image ({size}) is too tall for a horizontal line of {len(text)} characters"
        remedy = "Turn it upright, or for vertical writing set data.vertical=true."
        return Fault("vertical line", where, cause, remedy)
    return None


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
