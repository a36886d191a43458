"""The split into training and validation lines.

Each line has a lot: a number in [0, 1) that follows from the seed and from its own pixels, text,
page or folder, and from nothing else. So adding lines moves no other line.
"""

import hashlib
import math

import numpy as np

from lstmcore.errors import LstmcoreError

TRAIN, VALIDATION, TEST = 0, 1, 2
ROLES = ("train", "validation", "test")
ALWAYS_TRAIN = math.inf
"""The lot of a line that is never held out."""

FEWEST_VALIDATION_LINES = 3
HELD_OUT_LINES, LEAST_SHARE, MOST_SHARE = 60, 0.08, 0.2


def lot(seed: int, key: bytes) -> float:
    """Return the lot of the line, text, page or folder that `key` identifies."""
    digest = hashlib.sha256(b"%d:" % seed + key).digest()
    return int.from_bytes(digest[:6]) / 2**48


def usual_share(lines: int) -> float:
    """Hold out more of a small set. The share only falls, so more lines move none into it."""
    return min(max(HELD_OUT_LINES / lines, LEAST_SHARE), MOST_SHARE)


def without_seen(lots: np.ndarray, seen: np.ndarray) -> np.ndarray:
    """Let the lines that a start model has `seen` always train, if that leaves enough others."""
    others = np.where(np.isin(lots, lots[seen]), ALWAYS_TRAIN, lots)
    return others if np.isfinite(others).sum() >= FEWEST_VALIDATION_LINES else lots


def held_out(lots: np.ndarray, share: float) -> np.ndarray:
    """Mark the validation lines among lines that have at least two different lots.

    The lowest lots are added where the share gives too few, and the highest always trains.
    """
    ranked = np.sort(lots[np.isfinite(lots)])
    fewest = min(FEWEST_VALIDATION_LINES, math.ceil(len(ranked) / 10))
    return ((lots < share) | (lots <= ranked[fewest - 1])) & (lots < lots.max())


def fold_numbers(lots: np.ndarray, folds: int) -> np.ndarray:
    """Return each line's fold, or -1 for lines that always train.

    Where the lots would leave a fold under half its share, groups are dealt out in turn instead.
    """
    numbers = np.full(len(lots), -1)
    free = np.isfinite(lots)
    groups, ranks = np.unique(lots[free], return_inverse=True)
    if len(groups) < folds:
        raise LstmcoreError(
            f"{folds} folds need as many different lines, pages or folders, and there are "
            f"{len(groups)}. Lower `folds`, or change data.split_by."
        )
    chosen = (lots[free] * folds).astype(int)
    if np.bincount(chosen, minlength=folds).min() < len(chosen) / folds / 2:
        chosen = ranks % folds
    numbers[free] = chosen
    return numbers
