"""Finding what a start model reads in place of the characters that it lacks."""

from collections import Counter
from collections.abc import Collection
from functools import partial

import numpy as np
from rapidfuzz.distance import Levenshtein

from lstmcore.corpus.store import Corpus
from lstmcore.engine.line_outputs import LineOutputs, Treatment
from lstmcore.engine.workers import Workers
from lstmcore.errors import LstmcoreError
from lstmcore.model.model import Model
from lstmcore.tessformat.installed import NEWEST, invert_threshold, noise_generator

LINES_PER_CODE = 8
MAX_LINES = 200


def find_stand_ins(model: Model, new_codes: Collection[int], corpus: Corpus) -> dict[int, int]:
    """Map each new code to the trained one, or the blank, that is most often read in its place."""
    blank = model.codec.blank
    votes = {code: Counter[int]() for code in new_codes}
    samples = _samples(model, new_codes, corpus)

    def best_path(probabilities: np.ndarray) -> list[int]:
        best = probabilities.argmax(axis=1)
        return best[(np.diff(best, prepend=blank) != 0) & (best != blank)].tolist()

    treatment = Treatment(noise_generator(NEWEST), invert_threshold(NEWEST))
    with Workers(1) as workers:
        images = [partial(corpus.image, line) for line in samples]
        readings = LineOutputs(model, workers, treatment).map(images, best_path)
        for truth, read in zip(samples.values(), readings, strict=True):
            if isinstance(read, LstmcoreError):
                continue  # The merging step reports lines that the network cannot take.
            for edit in Levenshtein.editops(truth, read):
                if edit.tag != "insert" and (code := truth[edit.src_pos]) in votes:
                    votes[code][read[edit.dest_pos] if edit.tag == "replace" else blank] += 1
    return {code: seen.most_common(1)[0][0] if seen else blank for code, seen in votes.items()}


def _samples(model: Model, new_codes: Collection[int], corpus: Corpus) -> dict[int, list[int]]:
    """Choose a few training lines for each new code, and return their labels."""
    wanted = Counter(dict.fromkeys(new_codes, LINES_PER_CODE))
    samples: dict[int, list[int]] = {}
    for line in corpus.train.tolist():
        if not wanted or len(samples) == MAX_LINES:
            break
        if not model.codec.alphabet.missing(corpus.texts[line]):
            labels = model.codec.encode(corpus.texts[line]).tolist()
            if found := wanted.keys() & labels:
                samples[line] = labels
                wanted -= Counter(found)
    return samples
