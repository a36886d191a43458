"""Whether a network gives a line enough frames for its text."""

from collections.abc import Iterable
from typing import TYPE_CHECKING

import numpy as np

from lstmcore.corpus.faults import Fault, counted
from lstmcore.images.sizes import scaled_size
from lstmcore.model.model import Model
from lstmcore.network.network import Network
from lstmcore.text.alphabet import Unencodable
from lstmcore.text.normalise import describe

if TYPE_CHECKING:
    from lstmcore.corpus.store import Corpus


def unfit_lines(model: Model, corpus: Corpus, lines: Iterable[int]) -> list[Fault]:
    """Reject those of some stored lines that the model cannot learn."""
    names, sizes, texts = corpus.names, corpus.sizes, corpus.texts
    faults = (label_fault(model, names[line], sizes[line], texts[line]) for line in lines)
    return [fault for fault in faults if fault]


def label_fault(model: Model, name: str, size: tuple[int, int], text: str) -> Fault | None:
    """Reject a line if the model cannot spell its text, or has too few frames for it."""
    try:
        return frames_fault(model.network, name, size, model.codec.encode(text))
    except Unencodable as error:
        cause = f"the model's alphabet lacks {describe(''.join(error.characters))}"
        remedy = "Correct the text, or unset finetune.alphabet_from to let the alphabet grow."
        return Fault("not in the alphabet", name, cause, remedy)


def frames_fault(
    network: Network, name: str, size: tuple[int, int], labels: np.ndarray
) -> Fault | None:
    """Reject a line, whose unscaled image has `size` (width, height), if its labels do not fit."""
    width, height = scaled_size(int(size[0]), int(size[1]), network.input)
    frames = network.frames(width, height)
    if network.can_fit(labels, frames):
        return None
    needed = network.frames_needed(labels)
    cause = (
        f"this text needs {counted(needed, 'frame')}, but the image gives {frames} "
        f"({width} px wide at height {height})"
    )
    remedy = "Check that the image shows the whole line without wide margins above and below"
    if network.input.width:
        remedy = "Raise the input's width in network.spec, or make it 0 for any width"
    elif (reduction := network.x_reduction) > 1:
        remedy += f", or pool less along x: network.spec takes {reduction} columns a frame"
    return Fault("text too long", name, cause, f"{remedy}.")
