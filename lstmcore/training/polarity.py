"""Which way round the network sees a line's ink.

Tesseract reads a line as it is, and reads its negative only if the network was unsure. A network
that has never seen light text is often sure of nonsense. So ours learns to read dark ink, and to be
unsure of every frame in light ink: Tesseract then turns every such line round. Learning to read
nothing would not do, since one stray character is then all that Tesseract judges by.
"""

from enum import Enum

import numpy as np

from lstmcore.corpus.shapes import is_light_on_dark

DOUBT_WEIGHT = 0.2  # Every frame has an error here, against one in several for a line of text.


class Polarity(Enum):
    """How a line was supplied. The value is the share of its visits that show light ink."""

    DARK = 0.02
    LIGHT = 0.15
    UNCLEAR = 0.0


def polarity_of(image: np.ndarray) -> Polarity:
    if is_light_on_dark(image):
        return Polarity.LIGHT
    return Polarity.DARK if is_light_on_dark(255 - image) else Polarity.UNCLEAR


def teach_doubt(probabilities: np.ndarray, blank: int, errors: np.ndarray) -> None:
    """Write the (frames, classes) errors against a target of no blank and all else alike."""
    target = np.full(probabilities.shape[1], 1 / (probabilities.shape[1] - 1), np.float32)
    target[blank] = 0
    errors[:] = DOUBT_WEIGHT * (probabilities - target)
