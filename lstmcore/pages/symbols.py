"""Text as it is compared with a reading: without case, accents, or kinds of dashes and quotes."""

import re
import unicodedata
from enum import IntEnum
from functools import cache, cached_property

import numpy as np
import regex

from lstmcore.text.normalise import clean

SPACE, DASH = ord(" "), ord("-")
LETTER_WEIGHT, MARK_WEIGHT = 1.0, 0.5  # Models often drop or invent spaces and punctuation.

_DASHES = regex.compile(r"[\p{Pd}=¬−]")
_QUOTES = regex.compile(r"[\p{Quotation_Mark}`´′″]")
_IN_WORD = regex.compile(r"[\p{L}\p{N}\p{M}\p{Co}]")
_UNSPACED = regex.compile(r"[\p{lb=ID}\p{lb=CJ}\p{lb=SA}\p{lb=H2}\p{lb=H3}\p{ea=W}\p{ea=F}་]")


class Break(IntEnum):
    """What it would mean if a printed line ended, or began, at some place of a text."""

    NEWLINE = 0
    SPACE = 1  # also after a dash, and anywhere in a script without spaces
    IN_WORD = 2
    NEVER = 3


def tidy(text: str) -> str:
    """Clean each line and drop the empty ones. A soft hyphen counts only where it is printed."""
    text = re.sub("\xad(?=[ \t]*[\r\n])", "-", text).replace("\xad", "")
    return "\n".join(filter(None, map(clean, text.splitlines())))


class Symbols:
    """The folded symbols of a tidy text. Place `p` lies before symbol `p`."""

    def __init__(self, text: str) -> None:
        self.text = text
        folded = list(map(_fold, text))
        self.codes = np.frombuffer("".join(folded).encode("utf-32-le"), np.int32).copy()
        sizes = np.fromiter(map(len, folded), np.int32, len(text))
        self.offsets = np.append(np.repeat(np.arange(len(text)), sizes), len(text))

    def __len__(self) -> int:
        return len(self.codes)

    def between(self, start: int, end: int) -> str:
        return self.text[self.offsets[start] : self.offsets[end]]

    @cached_property
    def weights(self) -> np.ndarray:
        """What it costs to miss or to invent each symbol."""
        kinds, which = np.unique(self.codes, return_inverse=True)
        is_letter = np.array([chr(code).isalnum() for code in kinds.tolist()], bool)
        return np.where(is_letter, LETTER_WEIGHT, MARK_WEIGHT).astype(np.float32)[which]

    @cached_property
    def ends(self) -> np.ndarray:
        """The `Break` of a line that ends at each place."""
        text, ends = self.text, np.full(len(self) + 1, Break.NEVER, np.int8)
        offsets = self.offsets.tolist()
        for place in range(1, len(self)):
            if (offset := offsets[place]) != offsets[place - 1]:
                ends[place] = _break_between(text[offset - 1], text[offset])
        ends[-1] = Break.NEWLINE
        return ends

    @cached_property
    def starts(self) -> np.ndarray:
        """The `Break` of a line that begins at each place."""
        starts, spaces = self.ends.copy(), np.flatnonzero(self.codes == SPACE)
        starts[spaces + 1] = self.ends[spaces]
        starts[spaces], starts[-1], starts[0] = Break.NEVER, Break.NEVER, Break.NEWLINE
        return starts


@cache
def _fold(character: str) -> str:
    if character.isspace():
        return " "
    if _DASHES.match(character):
        return "-"
    if _QUOTES.match(character):
        return '"'
    parts = unicodedata.normalize("NFKD", character).lower()
    return "".join(part for part in parts if unicodedata.category(part) not in ("Mn", "Cf", "Zs"))


@cache
def _break_between(before: str, after: str) -> Break:
    if after.isspace():
        return Break.NEWLINE if after == "\n" else Break.SPACE
    if before.isspace() or unicodedata.category(after).startswith("M"):
        return Break.NEVER
    if _DASHES.match(before) or _UNSPACED.match(before) or _UNSPACED.match(after):
        return Break.SPACE
    return Break.IN_WORD if _IN_WORD.match(before) and not _DASHES.match(after) else Break.NEVER
