"""Putting other lines in the places of a minibatch: splices, drafts and the held-out lines."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import lru_cache, partial

import numpy as np

from lstmcore.corpus.store import Corpus
from lstmcore.engine.workers import Workers
from lstmcore.images.gaps import narrow_gaps
from lstmcore.model.model import Model
from lstmcore.splicing.aligning import splicer_for
from lstmcore.splicing.splices import Splicer
from lstmcore.training.feed import MAX_CACHED_TRUTHS, Draw, Feed
from lstmcore.training.recipe import Recipe
from lstmcore.training.truth import Truth, truth_of, truth_of_ids

DRAFT_SHARE = 0.7  # at most; no draft is drawn more often than a transcribed line
# The drafts of a minibatch come from this share of them, by width, so that little is padded.
DRAFT_WINDOW = 0.1
# A pupil learns little from what its teacher could read, so the drafts are made harder. Some get
# narrower spaces, or it would only learn to overlook the same ones.
DRAFT_DISTORTION, MOST_DISTORTION = 2.0, 2.5  # times the run's own, and the limit
NARROWED_SHARE, GAP_SHARES = 0.4, (0.25, 0.75)
# To catch up, the held-out lines are drawn so many times as often as their number would give.
CATCHING_UP = 2
MOST_SPLICED_LINES = 2000


@dataclass(frozen=True)
class Drafts:
    """A teacher's texts for some of the untranscribed `lines`."""

    lines: Corpus
    texts: Mapping[int, str]

    def image(self, line: int, gap_share: float | None) -> np.ndarray:
        image = self.lines.image(line)
        return image if gap_share is None else narrow_gaps(image, gap_share)


class Mixer:
    """`model` aligns the lines for splicing, of which the `recipe` gives the share."""

    def __init__(
        self, feed: Feed, model: Model, recipe: Recipe, drafts: Drafts | None, workers: Workers
    ) -> None:
        self._feed, self._model, self._recipe, self._workers = feed, model, recipe, workers
        self._drafts, self._by_width = drafts, []
        if drafts:
            sizes = drafts.lines.sizes
            self._by_width = sorted(drafts.texts, key=lambda line: sizes[line, 0] / sizes[line, 1])
        self._draft_truth = lru_cache(MAX_CACHED_TRUTHS)(self._truth_of_draft)
        self._splicers: dict[bool, Splicer | None] = {}

    def mix(
        self, draws: list[Draw], rng: np.random.Generator, measured: np.ndarray | None
    ) -> list[Draw]:
        """Return the draws by width. With `measured` weights, the held-out lines are among them."""
        corpus, splicer = self._feed.corpus, self._splicer(measured)
        held_out = corpus.validation[: 0 if measured is None else None].tolist()
        if not (splicer or held_out or self._by_width):
            return draws
        held_share = min(CATCHING_UP * len(held_out) / (len(corpus.train) + len(held_out)), 0.5)
        draft_share = min(
            len(self._by_width) / (len(corpus.train) + len(self._by_width)), DRAFT_SHARE
        )
        window, mixed = rng.random(), []
        for draw, chances in zip(draws, rng.random((len(draws), 4)).tolist(), strict=True):
            for_draft, for_held_out, for_splice, which = chances
            if for_draft < draft_share:
                mixed.append(self._draft(draw, (window + DRAFT_WINDOW * which) % 1, rng))
                continue
            if for_held_out < held_share:
                line = held_out[int(which * len(held_out))]
                draw = draw._replace(line=line, truth=self._feed.truth(line))
            if splicer and for_splice < self._recipe.splicing and draw.line in splicer.sources:
                draw = self._spliced(draw, splicer, rng)
            mixed.append(draw)
        return sorted(mixed, key=lambda draw: draw.truth.width)

    def _splicer(self, measured: np.ndarray | None) -> Splicer | None:
        finishing, corpus = measured is not None, self._feed.corpus
        if self._recipe.splicing and finishing not in self._splicers:
            model, lines = self._model, corpus.train.tolist()
            if measured is not None:
                model, lines = replace(model, weights=measured), lines + corpus.validation.tolist()
            lines = lines[:: -(-len(lines) // MOST_SPLICED_LINES)]
            truths = ((line, self._feed.truth(line)) for line in lines)
            texts = {line: truth.text for line, truth in truths if not truth.obstacle}
            self._splicers = {
                finishing: splicer_for(model, texts, self._feed.dark_ink, self._workers)
            }
        return self._splicers.get(finishing)

    def _spliced(self, draw: Draw, splicer: Splicer, rng: np.random.Generator) -> Draw:
        splice, model = splicer.splice(draw.line, rng, self._recipe.coherence), self._model
        height, text = len(splicer.sources[draw.line].pixels), model.codec.text(splice.ids)
        truth = truth_of_ids(splice.ids, splice.width, height, model, text)
        if truth.obstacle or not splice.ids:
            return draw
        return draw._replace(truth=truth, made=partial(splicer.image, splice))

    def _draft(self, draw: Draw, place: float, rng: np.random.Generator) -> Draw:
        assert self._drafts
        line = self._by_width[int(place * len(self._by_width))]
        if (truth := self._draft_truth(line)).obstacle:
            return draw
        gaps = rng.uniform(*GAP_SHARES) if rng.random() < NARROWED_SHARE else None
        made = partial(self._drafts.image, line, gaps)
        strength = min(DRAFT_DISTORTION * draw.augmentation, MOST_DISTORTION)
        return draw._replace(truth=truth, made=made, augmentation=strength)

    def _truth_of_draft(self, line: int) -> Truth:
        assert self._drafts
        width, height = self._drafts.lines.sizes[line].tolist()
        return truth_of(self._drafts.texts[line], width, height, self._model)
