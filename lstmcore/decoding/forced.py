"""Forced alignment: the most probable path through a line's outputs that spells a given text."""

from typing import NamedTuple

import numpy as np

from lstmcore.jit import helper, kernel

_IMPOSSIBLE = -1e30


class Alignment(NamedTuple):
    """The frame at which each code begins, and the path's log probability at each frame."""

    starts: np.ndarray
    scores: np.ndarray


def force_align(probabilities: np.ndarray, labels: np.ndarray, blank: int) -> Alignment | None:
    """Align (frames, classes) with codes from left to right. None means too few frames."""
    states = np.full(2 * len(labels) + 1, blank, np.int32)
    states[1::2] = labels
    scores = np.log(np.maximum(probabilities[:, states], np.float32(1e-30)))
    path = np.empty(len(scores), np.int32)
    if not len(scores) or not _best_path(scores, states, np.empty(scores.shape, np.float32), path):
        return None
    starts = np.searchsorted(path, np.arange(1, len(states), 2))
    return Alignment(starts, scores[np.arange(len(path)), path])


@kernel
def _best_path(scores: np.ndarray, states: np.ndarray, best: np.ndarray, path: np.ndarray) -> bool:
    """Write each frame's state. `scores` and the scratch `best` are (frames, states)."""
    frames, count = scores.shape
    for state in range(count):
        best[0, state] = scores[0, state] if state < 2 else _IMPOSSIBLE
    for frame in range(1, frames):
        for state in range(count):
            before = _best_before(best[frame - 1], states, state)
            best[frame, state] = best[frame - 1, before] + scores[frame, state]
    state = count - 1
    if count > 1 and best[frames - 1, count - 2] > best[frames - 1, state]:
        state -= 1
    if best[frames - 1, state] < _IMPOSSIBLE / 2:
        return False
    for frame in range(frames - 1, -1, -1):
        path[frame] = state
        if frame:
            state = _best_before(best[frame - 1], states, state)
    return True


@helper
def _best_before(best: np.ndarray, states: np.ndarray, state: int) -> int:
    """A path stays, steps on, or skips the blank between two different codes."""
    chosen = state
    if state > 0 and best[state - 1] > best[chosen]:
        chosen = state - 1
    if state > 1 and states[state] != states[state - 2] and best[state - 2] > best[chosen]:
        chosen = state - 2
    return chosen
