"""Narrowing the gaps between words, as a compositor does to make a line fit."""

import numpy as np

from lstmcore.images.ink import inked_columns_and_rows, paper_level

NARROWEST = 0.08  # of the line's height. Gaps under twice that may lie inside a word, and stay.


def narrow_gaps(image: np.ndarray, share: float) -> np.ndarray:
    """Leave this share of each wide gap in a line with dark ink. No ink is lost."""
    inked, _ = inked_columns_and_rows(image, paper_level(image))
    kept, least = np.ones(image.shape[1], bool), NARROWEST * len(image)
    for gap in np.flatnonzero(np.diff(inked) > 2 * least):
        start, stop = inked[gap] + 1, inked[gap + 1]
        left = int(max(least, share * (stop - start)))
        kept[start + left // 2 : stop - (left - left // 2)] = False
    return image.compress(kept, axis=1)
