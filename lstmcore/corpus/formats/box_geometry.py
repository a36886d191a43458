"""Line ends and spaces from the places of symbols, for .box files that do not record them."""

import re
from itertools import pairwise
from statistics import median
from typing import NamedTuple

# What a gap has over the usual one, in heights of the line: below this no space, above it one.
UNCLEAR_GAP = (0.15, 0.23)
RECENT = 8  # Only the last symbols tell where a line is, because it may be skewed.

# Thai, Lao, Tibetan, Myanmar, Khmer, and Chinese and Japanese with their punctuation.
_UNSPACED = re.compile("[\u0e00-\u109f\u1780-\u17ff\u3000-\u30ff\u3400-\u9fff\uff00-\uffef]")


class Symbol(NamedTuple):
    """A record of a .box file. y runs upwards."""

    row: int
    text: str
    page: int
    left: int
    bottom: int
    right: int
    top: int


def split_rows(symbols: list[Symbol]) -> list[list[Symbol]]:
    """Begin a new line wherever a symbol leaves the row of those before it."""
    unit = median(symbol.top - symbol.bottom for symbol in symbols)
    rows, inked = [[symbols[0]]], [symbols[0]]
    for symbol in symbols[1:]:
        if symbol.text.strip():
            if _leaves(inked[-RECENT:], symbol, unit):
                rows.append([])
                inked = []
            inked.append(symbol)
        rows[-1].append(symbol)
    # In vertical writing, nearly every symbol would be a row.
    return rows if len(rows) <= len(symbols) / 1.5 else [symbols]


def spaced(line: list[Symbol]) -> str | None:
    """Return the text with a space in each wide gap, or None if a gap could be either."""
    texts = [symbol.text for symbol in line]
    gaps = [max(b.left - a.right, a.left - b.right) for a, b in pairwise(line)]
    if not gaps or max(gaps) <= 0:
        return "".join(texts)
    wide = _wide_at_fixed_pitch(line) or _wide_gaps(line, gaps)
    pieces = texts[:1]
    for (before, text), is_wide in zip(pairwise(texts), wide, strict=True):
        if is_wide is False or _UNSPACED.match(before) or _UNSPACED.match(text):
            pieces.append(text)
        elif is_wide is None:
            return None
        else:
            pieces.append(f" {text}")
    return "".join(pieces)


def _leaves(recent: list[Symbol], symbol: Symbol, unit: float) -> bool:
    bottom, top = min(one.bottom for one in recent), max(one.top for one in recent)
    if top - bottom < 0.7 * unit:  # Dots or quotes alone do not show the height of their row.
        bottom, top = bottom - round(unit), top + round(unit)
    if symbol.top < bottom or symbol.bottom > top + unit / 2:
        return True
    outside = not bottom <= (symbol.bottom + symbol.top) / 2 <= top
    return outside and symbol.left < recent[-1].right - 2 * unit


def _wide_gaps(line: list[Symbol], gaps: list[int]) -> list[bool | None]:
    height = max(one.top for one in line) - min(one.bottom for one in line)
    usual = min(max(median(gaps), 0), UNCLEAR_GAP[0] * height)
    narrow, wide = (usual + share * height for share in UNCLEAR_GAP)
    return [False if gap <= narrow else True if gap >= wide else None for gap in gaps]


def _wide_at_fixed_pitch(line: list[Symbol]) -> list[bool | None]:
    """Judge typewriting and digits, whose narrow symbols leave gaps. Other lines give nothing."""
    steps = [abs(b.left + b.right - a.left - a.right) / 2 for a, b in pairwise(line)]
    pitch = sorted(steps)[len(steps) // 3]
    if len(steps) < 3 or not pitch:
        return []
    cells = [step / pitch for step in steps]
    even = sum(abs(cell - max(round(cell), 1)) < 0.12 for cell in cells)
    return [cell > 1.5 for cell in cells] if even >= 0.9 * len(cells) else []
