"""Corpus lines as the network meets them: their labels, their pixels, and how they were read."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from lstmcore.corpus.store import Corpus
from lstmcore.decoding.search import Decoder
from lstmcore.engine.gradients import Example, Outcome
from lstmcore.engine.line_outputs import mean_certainty
from lstmcore.images.augment import augment
from lstmcore.images.contrast import BLACK_QUANTILE
from lstmcore.images.prepare import network_input, scale_line
from lstmcore.images.scanning import rescan
from lstmcore.metrics import bag_character_error, bag_word_error, count_errors
from lstmcore.model.model import Model
from lstmcore.training.history import LineErrors
from lstmcore.training.polarity import Polarities, teach_doubt
from lstmcore.training.truth import Truth, truth_of

MAX_CACHED_TRUTHS = 100_000
MAX_LOSS = 1e6
SURE_LOSS = 0.1  # Below this, the truth has over 90% of the probability, and needs no search.

_NOTHING = np.empty(0, np.int32)


class Draw(NamedTuple):
    """One visit to a line. `augmentation` is a strength; 0 gives the line as Tesseract reads it.

    `harshness` is that of `rescan`. `clamped` limits the inputs to ±1, as an 8-bit model does. The
    line is shown with light ink, to be unsure of, if `negative_chance` is below the share that its
    polarity has. If another line takes the place of `line`, then `made` gives its image, with dark
    ink.
    """

    line: int
    truth: Truth
    seed: int = 0
    minibatch_seed: int = 0
    augmentation: float = 0.0
    harshness: float = 0.0
    upside_down: bool = False
    skip_if_perfect: bool = False
    debug: bool = False
    clamped: bool = False
    negative_chance: float = 1.0
    made: Callable[[], np.ndarray] | None = None


@dataclass(frozen=True)
class Trace:
    """A line's input, and its outputs and targets as (frames, classes), kept for debugging."""

    pixels: np.ndarray
    outputs: np.ndarray
    targets: np.ndarray


class Visit(NamedTuple):
    """What came of a draw. `errors` is None if the line could not be used.

    A visit with light ink has no errors either, but the `certainty` of whatever was read in it.
    """

    trainability: str
    errors: LineErrors | None = None
    trace: Trace | None = None
    certainty: float | None = None


class Feed:
    """Feeds the engine. `prepare` and `observe` run inside the workers.

    `quick` decoding is close enough for the rolling figures; validation wants the exact search.
    Without `invert`, every line is taken as it was supplied. `extra` lines, each a text and an
    image, are numbered after those of the corpus.
    """

    def __init__(
        self,
        corpus: Corpus,
        model: Model,
        invert: bool,
        quick: bool = False,
        extra: Sequence[tuple[str, np.ndarray]] = (),
    ) -> None:
        self.corpus, self.codec, self._network = corpus, model.codec, model.network
        self.extra = extra
        self._quick, plain = quick, model.network.loss == "plain"
        self._decoder = Decoder(model.codec, dict_ratio=1.0, certainty_offset=0.0, plain=plain)
        self.truth = lru_cache(MAX_CACHED_TRUTHS)(lambda line: self._truth(line, model))
        self.polarities = Polarities(self._image, invert)

    def dark_ink(self, line: int) -> np.ndarray:
        image = self._image(line)
        return 255 - image if self.polarities.is_light(line) else image

    def prepare(self, draw: Draw) -> Example:
        image = draw.made() if draw.made else self.dark_ink(draw.line)
        shape, truth = self._network.input, draw.truth
        if draw.augmentation:
            least = truth.frames_needed * self._network.x_reduction
            scaled = augment(image, shape, draw.minibatch_seed, draw.seed, draw.augmentation, least)
            scaled, black_quantile = rescan(scaled, draw.seed, draw.harshness)
        else:
            scaled, black_quantile = scale_line(image, shape), BLACK_QUANTILE
        labels = _NOTHING if truth.obstacle else truth.labels
        if self._is_negative(draw):
            scaled, labels = 255 - scaled, _NOTHING
        if draw.upside_down:
            scaled, labels = scaled[::-1, ::-1].copy(), labels[::-1].copy()
        pixels = network_input(scaled, shape, black_quantile)
        if draw.clamped:
            pixels.clip(-1, 1, out=pixels)
        return Example(pixels, labels, draw.seed, draw.skip_if_perfect)

    def observe(self, draw: Draw, outcome: Outcome) -> Visit:
        if not outcome.feasible:
            return Visit("too_narrow")
        if self._is_negative(draw):
            certainty = mean_certainty(outcome.probabilities, self.codec.blank)
            teach_doubt(outcome.probabilities, self.codec.blank, outcome.errors)
            return Visit("trainable", certainty=certainty)
        if not math.isfinite(outcome.loss):
            return Visit("trainable", self.unread(draw.truth)._replace(loss=MAX_LOSS))
        if self._quick and abs(outcome.loss) < SURE_LOSS:
            errors = _faultless(draw.truth)
        else:
            outputs = outcome.probabilities[::-1] if draw.upside_down else outcome.probabilities
            read = self._decoder.skim(outputs) if self._quick else self._decoder.decode(outputs)[:2]
            errors = self._compare(draw.truth, *read)
        if not draw.truth.obstacle:
            errors = errors._replace(
                loss=outcome.loss,
                codes=len(draw.truth.labels),
                rms=outcome.rms,
                delta=outcome.delta,
            )
        trace = None
        if draw.debug:
            targets = outcome.probabilities - outcome.errors
            trace = Trace(self.prepare(draw).pixels, outcome.probabilities.copy(), targets)
        if outcome.delta == 0:
            return Visit("perfect", errors, trace)
        return Visit("suspicious" if outcome.suspicious else "trainable", errors, trace)

    def unread(self, truth: Truth) -> LineErrors:
        """Return the errors of a line of which nothing was read."""
        return self._compare(truth, _NOTHING, _NOTHING)

    def text(self, probabilities: np.ndarray) -> str:
        return self.codec.text(self._decoder.decode(probabilities).ids)

    def _image(self, line: int) -> np.ndarray:
        beyond = line - len(self.corpus)
        return self.extra[beyond][1] if beyond >= 0 else self.corpus.image(line)

    def _truth(self, line: int, model: Model) -> Truth:
        if line >= len(self.corpus):
            text, image = self.extra[line - len(self.corpus)]
            return truth_of(text, image.shape[1], len(image), model)
        width, height = self.corpus.sizes[line].tolist()
        return truth_of(self.corpus.texts[line], width, height, model)

    def _is_negative(self, draw: Draw) -> bool:
        return self.polarities.shows_light_ink(draw.line, draw.negative_chance)

    def _compare(self, truth: Truth, ids: np.ndarray, codes: np.ndarray) -> LineErrors:
        """Fill in the errors of the text, and leave those of the outputs at 0."""
        if not truth.obstacle and np.array_equal(codes, truth.labels):
            return _faultless(truth)
        counts = count_errors(truth.text, self.codec.text(ids))
        return LineErrors(
            loss=0,
            codes=0,
            rms=0,
            delta=0,
            bcer=bag_character_error(truth.labels, codes),
            bwer=bag_word_error(truth.normed, self.codec.normed(ids)),
            character_errors=counts.character_errors,
            characters=counts.characters,
            word_errors=counts.word_errors,
            words=counts.words,
        )


def _faultless(truth: Truth) -> LineErrors:
    return LineErrors(0, 0, 0, 0, 0, 0, 0, len(truth.text), 0, truth.text.count(" ") + 1)
