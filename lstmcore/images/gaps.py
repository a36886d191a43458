"""Narrowing the gaps between words, as a compositor does to make a line fit."""

import numpy as np

NARROWEST = 0.08  # of the line's height. Gaps under twice that may lie inside a word, and stay.


def narrow_gaps(image: np.ndarray, share: float) -> np.ndarray:
    """Leave this share of each wide gap in a line with dark ink. No ink is lost."""
    grey = image if image.ndim == 2 else image.min(axis=2)
    darkest, least = grey.min(axis=0), NARROWEST * len(grey)
    inked = np.flatnonzero(darkest < (darkest.min() + np.percentile(grey[::2, ::4], 75)) / 2)
    kept = np.ones(len(darkest), bool)
    for gap in np.flatnonzero(np.diff(inked) > 2 * least):
        start, stop = inked[gap] + 1, inked[gap + 1]
        left = int(max(least, share * (stop - start)))
        kept[start + left // 2 : stop - (left - left // 2)] = False
    return image.compress(kept, axis=1)
