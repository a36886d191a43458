"""Where a line with dark ink has its ink."""

import numpy as np


def paper_level(image: np.ndarray) -> int:
    """Return the upper quartile of a sparse sample of the pixels."""
    sample = np.sort(image[::8, ::32], axis=None, kind="stable")
    return int(sample[-1 - len(sample) // 4])


def inked_columns_and_rows(image: np.ndarray, paper: int) -> tuple[np.ndarray, np.ndarray]:
    """List those with a pixel that is at least halfway from the paper to the darkest one."""
    grey = image if image.ndim == 2 else image.min(axis=2)
    columns, rows = grey.min(axis=0), grey.min(axis=1)
    threshold = (int(rows.min()) + paper) // 2
    return np.flatnonzero(columns <= threshold), np.flatnonzero(rows <= threshold)
