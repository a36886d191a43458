"""A teacher's texts for untranscribed lines, the most trustworthy first.

A network is as sure of most of its errors as of the rest, and a pupil would learn them. But its
errors often change when the line is stretched, and a good start model does not share them.
"""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from typing import NamedTuple

import numpy as np
from PIL import Image
from rapidfuzz.distance import Levenshtein

from lstmcore.corpus.store import Corpus
from lstmcore.decoding.search import Decoder
from lstmcore.engine.line_outputs import LineOutputs, Treatment
from lstmcore.engine.workers import Workers
from lstmcore.model.model import Model
from lstmcore.progress import Progress
from lstmcore.text.alphabet import Alphabet
from lstmcore.text.normalise import clean

LEAST_SURENESS = 0.6  # Below it lie stains and pictures.
STRETCHES = (1.12, 0.9)
# A difference in this share of the lines, and in at least so many, is a habit of the start model,
# which the teacher has unlearnt.
HABIT_SHARE, LEAST_HABIT = 0.008, 3


class Draft(NamedTuple):
    """`sureness` is the geometric mean of the probabilities over the text's codes."""

    text: str = ""
    sureness: float = 0.0


@dataclass(frozen=True)
class Drafter:
    """Reads the `chosen` ones of some `lines`."""

    lines: Corpus
    chosen: Sequence[int]
    workers: Workers

    def ranked(self, teacher: Model, start: Model | None) -> dict[int, str]:
        """Order the drafts by how much other readings differ, and then by their sureness."""
        passes = 1 + len(STRETCHES) + bool(start)
        with Progress("Drafting", passes * len(self.chosen)) as progress:
            drafts = self._read(teacher, progress)
            texts = [draft.text for draft in drafts]
            doubts = np.zeros(len(texts), int)
            for stretch in STRETCHES:
                others = [draft.text for draft in self._read(teacher, progress, stretch)]
                doubts += list(map(Levenshtein.distance, texts, others, strict=True))
            if start:
                others = [draft.text for draft in self._read(start, progress)]
                doubts += objections(texts, others, start.codec.alphabet)
        order = sorted(range(len(drafts)), key=lambda at: (doubts[at], -drafts[at].sureness))
        sure = (at for at in order if texts[at] and drafts[at].sureness >= LEAST_SURENESS)
        return {self.chosen[at]: texts[at] for at in sure}

    def _read(self, model: Model, progress: Progress, stretch: float = 1.0) -> list[Draft]:
        # The dictionaries mend some of the teacher's habitual errors.
        plain = model.network.loss == "plain"
        decoder = Decoder(model.codec, model.dictionaries or None, plain=plain)

        def draft(probabilities: np.ndarray) -> Draft:
            decoded = decoder.decode(probabilities)
            sureness = np.log(probabilities.max(axis=1)).sum() / max(len(decoded.codes), 1)
            return Draft(clean(model.codec.text(decoded.ids)), float(np.exp(sureness)))

        images = (partial(self._image, line, stretch) for line in self.chosen)
        outputs = LineOutputs(model, self.workers, Treatment("lcg64", skip_blank=True))
        drafts = []
        for found in outputs.map(images, draft):
            drafts.append(found if isinstance(found, Draft) else Draft())
            progress.advance(1)
        return drafts

    def _image(self, line: int, stretch: float) -> np.ndarray:
        image = Image.fromarray(self.lines.image(line))
        size = max(round(stretch * image.width), 1), image.height
        return np.asarray(image.resize(size, Image.Resampling.BICUBIC))


def objections(drafts: Sequence[str], readings: Sequence[str], alphabet: Alphabet) -> list[int]:
    """Count where a start model's readings differ, but for its habits and what it cannot spell."""
    differences = [
        [
            (draft[edit.src_start : edit.src_end], reading[edit.dest_start : edit.dest_end])
            for edit in Levenshtein.opcodes(draft, reading)
            if edit.tag != "equal"
        ]
        for draft, reading in zip(drafts, readings, strict=True)
    ]
    counts = Counter(difference for line in differences for difference in line)
    habit = max(HABIT_SHARE * len(drafts), LEAST_HABIT)
    return [
        sum(counts[ours, theirs] < habit and not alphabet.missing(ours) for ours, theirs in line)
        for line in differences
    ]
