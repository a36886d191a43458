"""Which way round the network sees a line's ink.

Tesseract reads a line as it is, and reads its negative only if the network was unsure. A network
that has never seen light text is often sure of nonsense. So ours learns to read dark ink, and to
read nothing at all in light ink: Tesseract then turns every such line round.
"""

from enum import Enum

import numpy as np

from lstmcore.corpus.shapes import is_light_on_dark


class Polarity(Enum):
    """How a line was supplied. The value is the share of its visits that show light ink."""

    DARK = 0.02
    LIGHT = 0.15
    UNCLEAR = 0.0


def polarity_of(image: np.ndarray) -> Polarity:
    if is_light_on_dark(image):
        return Polarity.LIGHT
    return Polarity.DARK if is_light_on_dark(255 - image) else Polarity.UNCLEAR
