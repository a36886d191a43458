"""Finding signs, such as ﷺ, that the transcriptions spell out in more than one way.

A network that is taught two phrases for one sign prints one of them, or a jumble. The lines give
such a phrase away: they are too narrow for their texts, each by about the phrase's length.
"""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import combinations

import numpy as np
import regex
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import ArrayLike
from rapidfuzz.distance import Levenshtein

MIN_LENGTH, MAX_WORDS = 10, 8  # Shorter phrases save too little width to be noticed.
MIN_LINES, MAX_LINES, MAX_PHRASES = 6, 5000, 20
NEIGHBOURS = 20  # So many lines to either side show how wide a character is in that source.
TOLERANCE = 0.4  # as a share of the width that a sign would save
TOGETHER = 0.9  # of a phrase's lines
ALIKE = 0.6  # The similarity from which two phrases may stand for one sign.
SIGNIFICANCE = 6.0  # standard errors; the candidates are many

_WORDS = regex.compile(r"\p{L}[\p{L}\p{M}]*(?: \p{L}[\p{L}\p{M}]*)+")


def spelling_warnings(texts: Sequence[str], sizes: ArrayLike) -> list[str]:
    """Name each pair of like phrases that are printed as one sign, the commoner first."""
    lines = {each: sum(each in text for text in texts) for each in find_ligatures(texts, sizes)}
    return [
        f"'{usual}' ({lines[usual]:,} lines) and '{other}' ({lines[other]:,} lines) each seem to "
        "be printed as one sign. If it is the same sign, the model may jumble them. Spell it one "
        "way in all transcriptions, for example with data.replace."
        for usual, other in combinations(sorted(lines, key=lambda each: -lines[each]), 2)
        if Levenshtein.normalized_similarity(usual, other) >= ALIKE
    ]


def find_ligatures(texts: Sequence[str], sizes: ArrayLike) -> list[str]:
    """List the phrases that stand for one sign. Lines come by source, with width and height."""
    if len(texts) < 2 * MIN_LINES:
        return []
    step = -(-len(texts) // MAX_LINES)
    widths, heights = np.asarray(sizes)[::step].T
    left, found = texts[::step], list[str]()
    while len(found) < MAX_PHRASES and (phrase := _likeliest(left, widths / heights)):
        found.append(phrase)
        left = [text.replace(phrase, "###") for text in left]  # A sign is about so wide.
    return found


def _likeliest(texts: Sequence[str], aspects: np.ndarray) -> str | None:
    """Choose the phrase that, taken for a square sign, best explains the lines' widths."""
    lengths = np.array([len(text) for text in texts])
    padded = np.pad(lengths / aspects, NEIGHBOURS, "reflect")
    per_square = np.median(sliding_window_view(padded, 2 * NEIGHBOURS + 1), axis=1)
    excess = lengths - per_square * aspects  # the characters for which a line has no room
    deviation = 1.5 * np.median(np.abs(excess))
    gains, lines_of = {}, dict(_repeated(texts))
    for phrase, lines in lines_of.items():
        saved, seen = len(phrase) - per_square[lines].mean(), np.median(excess[lines])
        error = max(deviation, excess[lines].std()) / np.sqrt(len(lines))
        if abs(seen - saved) < TOLERANCE * saved and seen > SIGNIFICANCE * error:
            gains[phrase] = np.sum(excess[lines] ** 2 - (excess[lines] - saved) ** 2)
    if not gains:
        return None
    # The widths are too rough to tell where the phrase ends, but its words always come together.
    core = max(gains, key=gains.__getitem__)
    least = TOGETHER * len(lines_of[core])
    return max((p for p, lines in lines_of.items() if core in p and len(lines) >= least), key=len)


def _repeated(texts: Sequence[str]) -> Iterator[tuple[str, list[int]]]:
    """Yield the phrases that several unlike lines have, with those lines."""
    lines_of = defaultdict[str, list[int]](list)
    for text, line in {text: line for line, text in enumerate(texts)}.items():
        for words in map(str.split, _WORDS.findall(text)):
            for start in range(len(words) - 1):
                for stop in range(start + 2, min(start + MAX_WORDS, len(words)) + 1):
                    lines_of[" ".join(words[start:stop])].append(line)
    for phrase, lines in lines_of.items():
        if len(lines) >= MIN_LINES and len(phrase) >= MIN_LENGTH:
            yield phrase, lines
