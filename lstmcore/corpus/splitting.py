"""The split into training and validation lines.

Each line draws a number in [0, 1) from the seed and from its own pixels, page or folder, and from
nothing else. So adding lines moves no other line.
"""

import hashlib
import math

import numpy as np

from lstmcore.errors import LstmcoreError

TRAIN, VALIDATION, TEST = 0, 1, 2
ROLES = ("train", "validation", "test")
ALWAYS_TRAIN = math.inf
"""The draw of a line that is never held out."""

FEWEST_VALIDATION_LINES = 3


def draw(seed: int, key: bytes) -> float:
    """Return the number of the line, page or folder that `key` identifies."""
    digest = hashlib.sha256(b"%d:" % seed + key).digest()
    return int.from_bytes(digest[:6]) / 2**48


def held_out(draws: np.ndarray, share: float) -> np.ndarray:
    """Mark the validation lines among lines that have at least two different draws.

    The lowest draws are added where the share gives too few, and the highest always trains.
    """
    ranked = np.sort(draws[np.isfinite(draws)])
    fewest = min(FEWEST_VALIDATION_LINES, math.ceil(len(ranked) / 10))
    return ((draws < share) | (draws <= ranked[fewest - 1])) & (draws < draws.max())


def fold_numbers(draws: np.ndarray, folds: int) -> np.ndarray:
    """Return each line's fold, or -1 for lines that always train.

    Where the draws would leave a fold under half its share, groups are dealt out in turn instead.
    """
    numbers = np.full(len(draws), -1)
    free = np.isfinite(draws)
    groups, ranks = np.unique(draws[free], return_inverse=True)
    if len(groups) < folds:
        raise LstmcoreError(
            f"{folds} folds need as many different lines, pages or folders, and there are "
            f"{len(groups)}. Lower `folds`, or change data.split_by."
        )
    chosen = (draws[free] * folds).astype(int)
    if np.bincount(chosen, minlength=folds).min() < len(chosen) / folds / 2:
        chosen = ranks % folds
    numbers[free] = chosen
    return numbers
