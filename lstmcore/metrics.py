"""Error rates: true edit distances, and the bag counts that Tesseract's trainer prints."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike
from rapidfuzz.distance import LCSseq, Levenshtein

from lstmcore.text.normalise import clean


@dataclass(frozen=True)
class ErrorCounts:
    """Edits and the size of the truth. Add them with `+` or `sum(counts, ErrorCounts())`."""

    character_errors: int = 0
    characters: int = 0
    word_errors: int = 0
    words: int = 0
    lines: int = 0

    def __add__(self, other: ErrorCounts) -> ErrorCounts:
        return ErrorCounts(
            self.character_errors + other.character_errors,
            self.characters + other.characters,
            self.word_errors + other.word_errors,
            self.words + other.words,
            self.lines + other.lines,
        )

    @property
    def cer(self) -> float:
        """Edited code points per hundred code points of the truth."""
        return 100 * self.character_errors / max(self.characters, 1)

    @property
    def wer(self) -> float:
        """Edited words per hundred words of the truth."""
        return 100 * self.word_errors / max(self.words, 1)


def count_errors(truth: str, text: str) -> ErrorCounts:
    """Compare one line with its truth, both in NFC and with white space folded."""
    truth, text = clean(truth), clean(text)
    words = truth.split()
    return ErrorCounts(
        character_errors=Levenshtein.distance(truth, text),
        characters=len(truth),
        word_errors=Levenshtein.distance(words, text.split()),
        words=len(words),
        lines=1,
    )


def total_errors(truths: Iterable[str], texts: Iterable[str]) -> ErrorCounts:
    """Sum the errors of some lines, given as many texts as truths."""
    return sum(map(count_errors, truths, texts, strict=True), ErrorCounts())


def bag_character_error(truth_codes: ArrayLike, codes: ArrayLike) -> float:
    """Return one line's BCER as a fraction, from codes without blanks. Order is ignored."""
    truth, found = np.asarray(truth_codes).tolist(), np.asarray(codes).tolist()
    errors = len(truth) + len(found) - 2 * _shared(truth, found)
    return min(1.0, errors / max(len(truth), 1))


def bag_word_error(truth: str, text: str) -> float:
    """Return one line's BWER as a fraction: the truth's words that `text` lacks."""
    words = [word for word in truth.split(" ") if word]
    return (len(words) - _shared(words, text.split(" "))) / max(len(words), 1)


def _shared[Item: (int, str)](one: list[Item], other: list[Item]) -> int:
    """Count what two bags have in common, which is the longest subsequence once both are sorted."""
    return LCSseq.similarity(sorted(one), sorted(other))
