"""What PAGE, ALTO and hOCR share: numbers, outlines, turns, and words that make a line."""

import math
import statistics
import unicodedata
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import pairwise
from pathlib import Path
from typing import NamedTuple
from xml.etree.ElementTree import Element

from lstmcore.corpus.records import Point
from lstmcore.errors import InputError

MAX_POINTS = 50_000
MAX_COORDINATE = 1e7
SOFT_HYPHEN = "\xad"
# A gap is a space if it has this share of the line's usual gap, or else of the words' height.
SHARE_OF_GAP = 0.6
SHARE_OF_HEIGHT = 0.25

_CLOSING = ".,;:!?…’”،؛؟۔।॥。、，⸗¬"
_OPENING = "¿¡„‚"


class Word(NamedTuple):
    """A word of a line. Its outline is empty if the file gives none."""

    text: str
    outline: list[Point]


def only_page(root: Element, path: Path) -> Element:
    """Return the one `Page` element of a file."""
    pages = list(root.iter("Page"))
    if len(pages) != 1:
        raise InputError(path, f"the file has {len(pages)} pages", "Export one page per file.")
    return pages[0]


def turned_lines(
    element: Element,
    is_line: Callable[[Element], bool],
    angle_of: Callable[[Element, float], float],
    angle: float = 0.0,
) -> Iterator[tuple[Element, float]]:
    """Yield each line with its angle. `angle_of` gets an element and the angle of its parent."""
    angle = angle_of(element, angle)
    if is_line(element):
        yield element, angle
    else:
        for child in element:
            yield from turned_lines(child, is_line, angle_of, angle)


def join_words(words: Sequence[Word]) -> str:
    """Put spaces between words, but around punctuation only where the print has them."""
    words = [word._replace(text=word.text.strip()) for word in words if word.text.strip()]
    pairs = list(pairwise(words))
    gaps = [_gap(first.outline, second.outline) for first, second in pairs]
    open_cases = [_may_touch(first.text, second.text) for first, second in pairs]
    usual = [gap for gap, case in zip(gaps, open_cases, strict=True) if gap and not case]
    pieces = [word.text for word in words[:1]]
    for (first, second), gap, may_touch in zip(pairs, gaps, open_cases, strict=True):
        if gap is None:
            touches = _closes(second.text) or _opens(first.text)
        elif usual:
            touches = may_touch and gap < SHARE_OF_GAP * statistics.median(usual)
        else:
            touches = may_touch and gap < SHARE_OF_HEIGHT * max(map(_height, (first, second)))
        pieces.append(second.text if touches else f" {second.text}")
    return "".join(pieces)


def with_printed_hyphen(text: str) -> str:
    """Turn a soft hyphen at the end of a line into the hyphen that is printed there."""
    text = text.rstrip()
    return f"{text[:-1].removesuffix('-')}-" if text.endswith(SOFT_HYPHEN) else text


def size_of(words: Iterable[str | None]) -> Point | None:
    """Read a width and a height."""
    size = numbers(words)
    return (size[0], size[1]) if len(size) == 2 and min(size) >= 1 else None


def points(text: str) -> list[Point]:
    """Read an outline, or return an empty one if it is faulty."""
    words = text.replace(",", " ").split(maxsplit=2 * MAX_POINTS)
    values = numbers(word.strip("()") for word in words)
    return [] if len(values) % 2 else list(zip(values[0::2], values[1::2], strict=True))


def number(word: str | None, default: float = 0.0) -> float:
    """Read a number that may be missing or faulty."""
    return next(iter(numbers([word])), default)


def numbers(words: Iterable[str | None]) -> list[float]:
    """Read all of the words as numbers, or none of them."""
    try:
        values = [float(word or "") for word in words]
    except ValueError:
        return []
    usable = all(math.isfinite(value) and abs(value) < MAX_COORDINATE for value in values)
    return values if usable else []


def _gap(first: list[Point], second: list[Point]) -> float | None:
    """Measure the room between two outlines, whichever way the line runs."""
    if not first or not second:
        return None
    axes = zip(zip(*first, strict=True), zip(*second, strict=True), strict=True)
    return max(0.0, *(max(min(b) - max(a), min(a) - max(b)) for a, b in axes))


def _height(word: Word) -> float:
    heights = [y for _, y in word.outline]
    return max(heights) - min(heights)


def _may_touch(first: str, second: str) -> bool:
    before = _is_punctuation(second) and not _opens(second)
    return before or (_is_punctuation(first) and not _closes(first))


def _is_punctuation(word: str) -> bool:
    return all(unicodedata.category(mark)[0] == "P" or mark in _CLOSING for mark in word)


def _closes(word: str) -> bool:
    return _is_punctuation(word) and (word[0] in _CLOSING or unicodedata.category(word[0]) == "Pe")


def _opens(word: str) -> bool:
    return all(mark in _OPENING or unicodedata.category(mark) == "Ps" for mark in word)
