"""Finding transcriptions that are probably wrong.

A network learns what most lines agree on, so it goes on reading a mislabelled line as its image
says. The losses that the trainer has seen name the candidates; only those are read again.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from rapidfuzz import process
from rapidfuzz.distance import Levenshtein

# Added to a line's length, so that one slip in a page number does not outrank a wrong sentence.
LENGTH_PRIOR = 5
# From this disagreement on, a reading is of another text rather than a faulty one.
UNRELATED = 0.5
CANDIDATES_PER_SUSPECT = 3
MOST_UNSEEN_LINES = 500
# A reading this similar to another line's transcription suggests that the two were mixed up.
MIX_UP_SIMILARITY = 0.8
MIX_UP_LENGTH = 8


class Suspect(NamedTuple):
    """A line by its position, the share of it in dispute, and the line whose text it shows."""

    position: int
    disagreement: float
    resembles: int | None


def shortlist(
    train: NDArray[np.integer], losses: NDArray[np.float32], texts: Sequence[str], count: int
) -> list[int]:
    """Choose the training lines to read again. `losses` is NaN for a line never trained on."""
    if not count:
        return []
    per_character = losses[train] / [len(texts[index]) + LENGTH_PRIOR for index in train]
    unseen = np.isnan(per_character)
    order = np.argsort(-per_character[~unseen], kind="stable")
    hardest = train[~unseen][order[: CANDIDATES_PER_SUSPECT * count]]
    return [*hardest.tolist(), *train[unseen][:MOST_UNSEEN_LINES].tolist()]


def rank(truths: Sequence[str], texts: Sequence[str], count: int) -> list[Suspect]:
    """Return at most `count` lines whose reading differs, the most disputed first."""
    shares = [disagreement(truth, text) for truth, text in zip(truths, texts, strict=True)]
    order = sorted(range(len(shares)), key=lambda position: -shares[position])
    return [
        Suspect(position, shares[position], _resembles(position, texts[position], truths))
        for position in order[:count]
        if shares[position] > 0
    ]


def disagreement(truth: str, text: str) -> float:
    """Return the share of a line on which its transcription and its reading differ."""
    return Levenshtein.distance(truth, text) / (max(len(truth), len(text)) + LENGTH_PRIOR)


def _resembles(position: int, text: str, truths: Sequence[str]) -> int | None:
    similarity = Levenshtein.normalized_similarity
    if len(text) < MIX_UP_LENGTH or similarity(text, truths[position]) >= MIX_UP_SIMILARITY:
        return None
    found = process.extractOne(text, truths, scorer=similarity, score_cutoff=MIX_UP_SIMILARITY)
    return found[2] if found else None
