"""Between reading order and the left-to-right order in which a network sees a line.

Tesseract does not use the Unicode algorithm to restore reading order, but simpler rules of its
own, and it never mirrors brackets. `reading_order` follows those rules and `visual_order` inverts
them. Both take words as strings of class letters, one for each symbol:

    L left to right    R right to left    E European digit    A Arabic digit    N other neutral
    S plus or minus    T number terminator    C number separator    x the rest, such as marks

The classes come from the model's alphabet, so we choose them: `direction_of` gives those that bring
Tesseract's rules nearest to Unicode's. `order_flaw` finds the lines on which they still differ.
"""

import re
import unicodedata
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from functools import lru_cache
from typing import Literal

from bidi import get_display

# Unicode's bidi classes, at the positions that ICU and unicharset files number them.
DIRECTIONS = (
    *("L", "R", "EN", "ES", "ET", "AN", "CS", "B", "S", "WS", "ON", "LRE", "LRO", "AL"),
    *("RLE", "RLO", "PDF", "NSM", "BN", "FSI", "LRI", "RLI", "PDI"),
)
_LETTERS = {0: "L", 1: "R", 2: "E", 3: "S", 4: "T", 5: "A", 6: "C", 10: "N", 13: "R"}
_REORDERED = frozenset({"R", "AL", "AN"})

_INNER_SEPARATOR = re.compile("(?<=E)[SC](?=E)")
_TERMINATORS = re.compile("T+(?=E)|(?<=E)T+")
_PIECE = re.compile("[LE](?:[CN]*[LE])*|.")

# Whole words are L, R, N (neutral) or M (mixed).
_LTR_RUN_OR_WORD = re.compile("L(?:[^R]*L)?|.")
_RTL_RUN_OR_WORD = re.compile("R(?:[^L]*R)?|.")
_RIGHTMOST_LTR_RUN = re.compile("L(?:[^R]*L)?N+$")
_FIRST_LTR_RUN = re.compile("L(?:[^R]*L)?N+")

Order = list[tuple[int, Sequence[int]]]
"""Indexes of words, each with the order of its symbols."""


def direction_of(character: str, arabic: bool = False) -> int:
    """Return the number of the bidi class to give Tesseract for a character.

    It reverses Arabic digits that touch a letter, but never European ones. After `arabic` letters,
    Unicode does not count signs such as - and % as part of a number, and Tesseract always would.
    """
    name = unicodedata.bidirectional(character) or "L"
    if arabic and name in ("ES", "ET"):
        name = "BN"
    return DIRECTIONS.index("EN" if name == "AN" else name)


def is_arabic(characters: Iterable[str]) -> bool:
    """Whether most right-to-left characters are of Arabic's class, and not of Hebrew's."""
    names = Counter(map(unicodedata.bidirectional, characters))
    return names["AL"] > names["R"]


def classes_of(characters: Iterable[str], arabic: bool) -> str:
    """Return the class letter of each character, by `direction_of`."""
    return "".join([_class_of(character, arabic) for character in characters])


def class_letter(direction: int) -> str:
    """Return the class letter for the number of a bidi class."""
    return _LETTERS.get(direction, "x")


def reading_order(words: Sequence[str]) -> Order:
    """Order words that stand from left to right as Tesseract prints them."""
    kinds = "".join(map(_kind, words))
    if _is_left_to_right(kinds):
        return _reorder_ltr_line(words, kinds)
    rightmost = _RIGHTMOST_LTR_RUN.search(kinds)
    end = rightmost.start() if rightmost else len(kinds)
    return _keep(words, end, len(kinds)) + _reorder_rtl_line(words, kinds, 0, end)


def visual_order(words: Sequence[str]) -> Order:
    """Place words from left to right so that Tesseract prints them in the given order.

    Where no placement does that, return the one that a typesetter would most likely use.
    """
    kinds = "".join(map(_kind, words))
    candidates = [_reorder_rtl_line(words, kinds, 0, len(kinds))]
    if first := _FIRST_LTR_RUN.match(kinds):
        rest = _reorder_rtl_line(words, kinds, first.end(), len(kinds))
        candidates.append(rest + _keep(words, 0, first.end()))
    place = len(candidates) if _mostly_right_to_left(kinds) else 0
    candidates.insert(place, _reorder_ltr_line(words, kinds))
    return next((order for order in candidates if _reads_back(words, order)), candidates[0])


def arrange[Symbol](words: Sequence[Sequence[Symbol]], order: Order) -> list[list[Symbol]]:
    """Apply an order to words of any kind of symbol."""
    return [[words[index][place] for place in places] for index, places in order]


def to_visual(text: str) -> str:
    """Turn a line in reading order into the left-to-right order of labels."""
    return _reorder_text(text, visual_order)


def to_logical(text: str) -> str:
    """Turn a line in left-to-right order into what Tesseract would print for it."""
    return _reorder_text(text, reading_order)


def direction_of_line(text: str) -> Literal["ltr", "rtl"]:
    """Tell which way a line in reading order runs: as most of its words, or else the first."""
    kinds = "".join(map(_kind, _word_classes(text)))
    return "rtl" if _mostly_right_to_left(kinds) else "ltr"


def order_flaw(text: str) -> str | None:
    """Say why a model cannot both learn a clean text from the page and print it as it is given."""
    if _REORDERED.isdisjoint(map(unicodedata.bidirectional, set(text))):
        return None
    labels = to_visual(text)
    if (printed := to_logical(labels)) != text:
        return f"Tesseract cannot print this mix of directions in order, and gives '{printed}'"
    layouts = (get_display(text, base_dir=direction) for direction in "RL")
    if _skeleton(labels) not in map(_skeleton, layouts):
        return (
            "Unicode lays this text out in another order than Tesseract reads it in, so the "
            "labels may not follow the image"
        )
    return None


def _skeleton(visual: str) -> list[str]:
    """Leave out how marks are placed and brackets are mirrored, which is no matter of order."""
    bases = (each for each in visual if unicodedata.bidirectional(each) not in ("NSM", "BN"))
    return ["(" if unicodedata.mirrored(each) else each for each in bases]


def _reorder_text(text: str, order_of: Callable[[Sequence[str]], Order]) -> str:
    words, classes = text.split(), _word_classes(text)
    if any("R" in word for word in classes):
        words = ["".join(word) for word in arrange(words, order_of(classes))]
    return " ".join(words)


def _word_classes(text: str) -> list[str]:
    arabic = is_arabic(set(text))
    return [classes_of(word, arabic) for word in text.split()]


@lru_cache(maxsize=65536)
def _class_of(character: str, arabic: bool) -> str:
    return class_letter(direction_of(character, arabic))


def _kind(word: str) -> str:
    left_to_right = "L" in word or "A" in word
    if "R" in word:
        return "M" if left_to_right else "R"
    return "L" if left_to_right else "N"


def _mostly_right_to_left(kinds: str) -> bool:
    lead = kinds.count("R") - kinds.count("L")
    return lead > 0 or (lead == 0 and kinds.lstrip("NM").startswith("R"))


def _is_left_to_right(kinds: str) -> bool:
    if kinds.startswith("R"):
        return False
    return kinds.endswith("L") or kinds.count("L") >= kinds.count("R")


def _reorder_ltr_line(words: Sequence[str], kinds: str) -> Order:
    order: Order = []
    for run in _RTL_RUN_OR_WORD.finditer(kinds):
        order += (_reverse if run[0][0] == "R" else _keep)(words, *run.span())
    return order


def _reorder_rtl_line(words: Sequence[str], kinds: str, start: int, stop: int) -> Order:
    order: Order = []
    for run in reversed(list(_LTR_RUN_OR_WORD.finditer(kinds, start, stop))):
        order += (_keep if run[0][0] == "L" else _reverse)(words, *run.span())
    return order


def _keep(words: Sequence[str], start: int, stop: int) -> Order:
    return [(index, range(len(words[index]))) for index in range(start, stop)]


def _reverse(words: Sequence[str], start: int, stop: int) -> Order:
    return [(index, _reversed_word(words[index])) for index in range(stop - 1, start - 1, -1)]


@lru_cache(maxsize=4096)
def _reversed_word(word: str) -> tuple[int, ...]:
    """Reverse a word's symbols, except inside numbers and left-to-right stretches."""
    word = _INNER_SEPARATOR.sub("E", word)
    word = _TERMINATORS.sub(lambda found: "E" * len(found[0]), word)
    pieces = [range(*piece.span()) for piece in _PIECE.finditer(word)]
    return tuple(place for piece in reversed(pieces) for place in piece)


def _reads_back(words: Sequence[str], order: Order) -> bool:
    placed = ["".join(word) for word in arrange(words, order)]
    for expected, (index, places) in enumerate(reading_order(placed)):
        origin, symbols = order[index]
        if origin != expected or [symbols[place] for place in places] != list(range(len(places))):
            return False
    return True
