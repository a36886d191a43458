"""BCER and BWER, the rates that `lstmeval` prints."""

from collections.abc import Iterable, Sequence
from statistics import fmean
from typing import NamedTuple

from lstmcore.decoding.search import Decoded
from lstmcore.engine.line_outputs import LineImage
from lstmcore.engine.recognition import read_as_lstmeval
from lstmcore.engine.workers import Workers
from lstmcore.metrics import bag_character_error, bag_word_error
from lstmcore.model.model import Model
from lstmcore.text.codec import Unencodable

# lstmeval skips a line that is wider than this many times its height.
_MAX_ASPECT = 128


class BagScore(NamedTuple):
    """One line. The texts are normed and run from left to right; the rates are fractions."""

    truth: str
    text: str
    bcer: float
    bwer: float


def score_as_lstmeval(
    model: Model,
    workers: Workers,
    images: Iterable[LineImage],
    truths: Sequence[str],
    generator: str,
) -> list[BagScore | str]:
    """Score each line against its truth in reading order, or say why `lstmeval` skips it."""
    readings = read_as_lstmeval(model, workers, images, generator)
    return [_score(model, truth, decoded) for truth, decoded in zip(truths, readings, strict=True)]


def mean_rates(scores: Iterable[BagScore | str]) -> tuple[float, float] | None:
    """Return BCER and BWER in percent, or None if every line was skipped."""
    scored = [score for score in scores if isinstance(score, BagScore)]
    if not scored:
        return None
    return 100 * fmean(line.bcer for line in scored), 100 * fmean(line.bwer for line in scored)


def _score(model: Model, truth: str, decoded: Decoded) -> BagScore | str:
    codec, network, frames = model.codec, model.network, len(decoded.path)
    try:
        labels = codec.encode(truth)
    except Unencodable as error:
        return str(error)
    if not len(labels):
        return "the transcription is empty"
    if not network.can_fit(labels, frames):
        return (
            f"the text needs {network.frames_needed(labels)} frames, but the image gives {frames}"
        )
    height = network.input.depth if network.input.height == 1 else network.input.height
    if height and frames * network.x_reduction > _MAX_ASPECT * height:
        return f"the image is more than {_MAX_ASPECT} times as wide as high"
    wanted, found = codec.normed(codec.visual_ids(truth)), codec.normed(decoded.ids)
    bcer = bag_character_error(labels, decoded.codes)
    return BagScore(wanted, found, bcer, bag_word_error(wanted, found))
