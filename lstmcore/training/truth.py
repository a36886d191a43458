"""A transcription in the network's terms, and whether the network can learn it at all."""

from typing import Literal, NamedTuple

import numpy as np

from lstmcore.images.prepare import scaled_size
from lstmcore.model.model import Model
from lstmcore.text.codec import Unencodable


class Truth(NamedTuple):
    """`text` is in reading order; `labels` and `normed` run from left to right.

    `width` is the scaled image's, and `frames` is what the network makes of it.
    """

    text: str
    labels: np.ndarray
    normed: str
    width: int
    frames: int
    frames_needed: int
    obstacle: Literal["unencodable", "too_narrow"] | None


def truth_of(text: str, width: int, height: int, model: Model) -> Truth:
    network, codec = model.network, model.codec
    width, height = scaled_size(width, height, network.input)
    frames = network.frames(width, None if network.input.height else height)
    try:
        labels, normed = codec.encode(text), codec.normed(codec.visual_ids(text))
    except Unencodable:
        return Truth(text, np.empty(0, np.int32), text, width, frames, 0, "unencodable")
    needed = max(network.frames_needed(labels), 1)
    obstacle: Literal["too_narrow"] | None = (
        None if network.can_fit(labels, frames) else "too_narrow"
    )
    return Truth(text, labels, normed, width, frames, needed, obstacle)
