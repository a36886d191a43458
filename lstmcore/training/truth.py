"""A transcription in the network's terms, and whether the network can learn it at all."""

from typing import Literal, NamedTuple

import numpy as np

from lstmcore.images.sizes import scaled_size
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
    """Describe a text whose unscaled image has this size."""
    try:
        return truth_of_ids(model.codec.visual_ids(text), width, height, model, text)
    except Unencodable:
        nothing = truth_of_ids([], width, height, model, text)
        return nothing._replace(normed=text, frames_needed=0, obstacle="unencodable")


def truth_of_ids(ids: list[int], width: int, height: int, model: Model, text: str) -> Truth:
    """Describe symbols from left to right."""
    network, codec = model.network, model.codec
    width, height = scaled_size(width, height, network.input)
    frames = network.frames(width, None if network.input.height else height)
    labels = np.array([code for id_ in ids for code in codec.recoder.codes[id_]], np.int32)
    needed = max(network.frames_needed(labels), 1)
    obstacle: Literal["too_narrow"] | None = (
        None if network.can_fit(labels, frames) else "too_narrow"
    )
    return Truth(text, labels, codec.normed(ids), width, frames, needed, obstacle)
