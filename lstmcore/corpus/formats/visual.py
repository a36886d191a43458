"""From the left-to-right texts of boxes and .lstmf files to reading order."""

import re
import unicodedata
from collections.abc import Sequence

from lstmcore.text.bidi import to_logical

_OPENING, _CLOSING = "([{«‹", ")]}»›"
_MIRROR = str.maketrans(f"{_OPENING}<{_CLOSING}>", f"{_CLOSING}>{_OPENING}<")


def in_reading_order(texts: Sequence[str]) -> list[str]:
    """Reorder the texts of one file.

    Tesseract's tools keep the brackets of right-to-left text as they are typed, and tesstrain's
    mirror them. They are turned back if more of them then face their words.
    """
    given = [to_logical(text) for text in texts]
    turned = [_mirrored(text) for text in given]
    if turned != given and sum(map(_facing, turned)) > sum(map(_facing, given)):
        return turned
    return given


def _mirrored(text: str) -> str:
    """Mirror all brackets, but those in left-to-right stretches."""
    if text.translate(_MIRROR) == text:
        return text
    classes = "".join(_class_of(letter) for letter in text)
    if "R" not in classes:
        return text
    pieces = (
        text[slice(*piece.span())].translate({} if piece[0][0] == "L" else _MIRROR)
        for piece in re.finditer("L(?:N*L)*|[^L]+", classes)
    )
    return "".join(pieces)


def _class_of(letter: str) -> str:
    return {"L": "L", "R": "R", "AL": "R"}.get(unicodedata.bidirectional(letter), "N")


def _facing(text: str) -> int:
    """Count the signs that brackets face the right way: their words, and their order."""
    padded, signs, depth = f" {text} ", 0, 0
    for before, letter, after in zip(padded, text, padded[2:], strict=False):
        if letter in _OPENING:
            signs += after.isalnum() and not before.isalnum()
            depth += 1
        elif letter in _CLOSING:
            signs += (before.isalnum() and not after.isalnum()) + (depth > 0)
            depth = max(depth - 1, 0)
    return signs
