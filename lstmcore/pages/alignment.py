"""Giving the lines of one page their texts."""

from collections.abc import Callable, Sequence
from itertools import product
from typing import NamedTuple

from lstmcore.pages import trust
from lstmcore.pages.excerpts import Book
from lstmcore.pages.finding import LineBox
from lstmcore.pages.layouts import Layouts
from lstmcore.pages.placing import Placement, place_lines
from lstmcore.pages.symbols import Break, Symbols

MIN_LETTERS = 3  # A box with fewer that fits nowhere is taken for a stain.

Read = Callable[[list[LineBox]], list[str]]


class PageLine(NamedTuple):
    """A line with what the model reads, and with its `text` or the `doubt` that it has none."""

    box: LineBox
    reading: str
    text: str = ""
    doubt: str = ""


def align_page(
    layouts: Layouts, readers: Sequence[Read], book: Book, hyphen: str
) -> list[PageLine]:
    """Return the lines of a page. Later readers and layouts only fill holes.

    `hyphen` is put at the end of a line that divides a word, unless the text has it there.
    """
    usual = layouts[0]
    readings = dict(zip(usual, readers[0](usual), strict=True))
    text = book.excerpt(" ".join(readings.values()))
    kept: dict[LineBox, Placement] = {}
    reasons: dict[LineBox, str] = {}
    for read, layout in product(readers, layouts):
        boxes = _with_kept(layout, list(kept))
        if not (holes := [box for box in boxes if box not in kept]):
            continue
        now = readings | dict(zip(holes, read(holes), strict=True))
        said = [now[box] for box in boxes]
        placements = place_lines(said, text, bool(hyphen))
        if not trust.is_its_text(placements, said, text):
            continue
        for line, doubt in trust.doubts(placements, boxes, bool(hyphen)).items():
            box, placement = boxes[line], placements[line]
            reasons.setdefault(box, doubt or trust.UNCLEAR_EDGE)
            if doubt or box in kept or any(_share_text(placement, one) for one in kept.values()):
                continue
            kept[box], readings[box] = placement, now[box]

    lines, otherwise = [], trust.NOT_IN_TEXT if reasons else trust.OTHER_PAGE
    for box in _with_kept(usual, list(kept)):
        if box in kept:
            lines.append(PageLine(box, readings[box], label(kept[box], text, hyphen)))
        elif box in reasons or sum(map(str.isalnum, readings[box])) >= MIN_LETTERS:
            lines.append(PageLine(box, readings[box], doubt=reasons.get(box, otherwise)))
    return lines


def label(placement: Placement, text: Symbols, hyphen: str) -> str:
    """Return the text of a placed line as it is printed."""
    words = text.between(placement.start.place, placement.end.place).replace("\n", " ")
    return words + hyphen if placement.end.kind == Break.IN_WORD else words


def _with_kept(layout: list[LineBox], kept: list[LineBox]) -> list[LineBox]:
    """Put the lines that have their text in the place of the boxes that show them."""
    known = set(kept)
    shown = (
        [box] if box in known else [one for one in kept if one.overlaps(box)] or [box]
        for box in layout
    )
    return list(dict.fromkeys([*(box for boxes in shown for box in boxes), *kept]))


def _share_text(one: Placement, other: Placement) -> bool:
    return one.start.place < other.end.place and other.start.place < one.end.place
