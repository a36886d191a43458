"""Which way round the network sees a line's ink.

Tesseract reads a line as it is, and reads its negative only if the network was unsure. A network
that has never seen light text is often sure of nonsense. So ours learns to read dark ink, and to be
unsure of every frame in light ink: Tesseract then turns every such line round. Learning to read
nothing would not do, since one stray character is then all that Tesseract judges by.
"""

from collections.abc import Callable
from functools import cache

import numpy as np

from lstmcore.corpus.shapes import is_light_on_dark

DOUBT_WEIGHT = 0.2  # Every frame has an error here, against one in several for a line of text.
# The shares of the visits that show light ink, for lines that were supplied so and for dark ones.
OF_LIGHT_LINES, OF_DARK_LINES = 0.15, 0.02


class Polarities:
    """How each line was supplied. Unclear ones stay as they are, as do all without `invert`."""

    def __init__(self, image: Callable[[int], np.ndarray], invert: bool) -> None:
        self.is_light = cache(lambda line: invert and is_light_on_dark(image(line)))
        self._is_dark = cache(lambda line: invert and is_light_on_dark(255 - image(line)))

    def shows_light_ink(self, line: int, chance: float) -> bool:
        """Decide for one visit, by an even draw from [0, 1)."""
        if self.is_light(line):
            return chance < OF_LIGHT_LINES
        return chance < OF_DARK_LINES and self._is_dark(line)


def teach_doubt(probabilities: np.ndarray, blank: int, errors: np.ndarray) -> None:
    """Write the (frames, classes) errors against a target of no blank and all else alike."""
    target = np.full(probabilities.shape[1], 1 / (probabilities.shape[1] - 1), np.float32)
    target[blank] = 0
    errors[:] = DOUBT_WEIGHT * (probabilities - target)
