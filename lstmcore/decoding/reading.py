"""A decoded path as text, with Tesseract's confidence in each word."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from lstmcore.decoding.beams import NO_SOURCE, UNKNOWN_WORD
from lstmcore.decoding.search import Decoded
from lstmcore.text.alphabet import SPACE
from lstmcore.text.codec import Codec

_POINTS_PER_CERTAINTY = 35


class Word(NamedTuple):
    """A word and the confidence in it, from 0 to 100."""

    text: str
    confidence: float


@dataclass(frozen=True)
class Reading:
    """One line in reading order. Its confidence is the mean of its words', or 0 without any."""

    text: str
    confidence: float
    words: tuple[Word, ...]


def text_of(decoded: Decoded, codec: Codec) -> str:
    """Return the line as Tesseract prints it."""
    return codec.text(decoded.ids, _breaks(decoded, codec))


def reading_of(decoded: Decoded, codec: Codec) -> Reading:
    """Return the line with its words. A word is as sure as its worst frame, its spaces included."""
    ids, breaks, certainties = decoded.ids.tolist(), _breaks(decoded, codec), _certainties(decoded)
    words = []
    for text, start, stop, _ in codec.words(ids, breaks):
        first = start - (start > 0 and ids[start - 1] == SPACE)
        end = stop + (stop < len(ids) and ids[stop] == SPACE)
        confidence = 100 + _POINTS_PER_CERTAINTY * min(certainties[first:end])
        words.append(Word(text.strip(), min(max(confidence, 0.0), 100.0)))
    mean = sum(word.confidence for word in words) / max(len(words), 1)
    return Reading(codec.text(ids, breaks), mean, tuple(words))


def _breaks(decoded: Decoded, codec: Codec) -> list[bool]:
    """Tell for each id whether a word starts there, even without a space before it."""
    alone = np.array([codec.unspaced[id_] for id_ in decoded.ids.tolist()], bool)
    alone[1:] |= alone[:-1].copy()
    unknown = decoded.path["source"][decoded.frames] == UNKNOWN_WORD
    return (decoded.path["starts_word"][decoded.frames] | (unknown & alone)).tolist()


def _certainties(decoded: Decoded) -> list[float]:
    """Find each id's worst frame. Blanks count for the next id, or the last one before a space."""
    path, starts = decoded.path, decoded.frames
    if not len(starts):
        return []
    steps = path["certainty"]
    changes = np.append((~path["repeat"]).nonzero()[0], len(path))
    ends = changes[changes.searchsorted(starts, "right")]
    # The blanks before such a space were scored outside the lexicon, and count for no word.
    after_unknown = path["source"][starts] == NO_SOURCE
    firsts = np.where((decoded.ids == SPACE) & ~after_unknown, starts, np.roll(ends, 1))
    firsts[0] = 0
    worst = np.where(after_unknown, steps[ends - 1], np.minimum.reduceat(steps, firsts))
    worst[-1] = steps[ends[-1] :].min(initial=worst[-1])
    return worst.tolist()
